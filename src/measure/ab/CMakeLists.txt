target_sources(tally_command PRIVATE commands.c interleave.c profiles.c revisions.c sides.c)

tally_embed(revisions.sh revisions_script)
set_property(SOURCE revisions.c TARGET_DIRECTORY tally_command PROPERTY INCLUDE_DIRECTORIES
             ${CMAKE_CURRENT_BINARY_DIR})
