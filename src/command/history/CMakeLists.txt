target_sources(tally_command PRIVATE changes.c history.c json.c note.c note_from_run.c report.c store.c)

tally_embed(store.sh store_script)
set_property(SOURCE store.c TARGET_DIRECTORY tally_command PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
