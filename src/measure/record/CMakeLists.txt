target_sources(tally_command PRIVATE collect.c locks.c recording.c)
if(TALLY_PLATFORM STREQUAL linux)
  target_sources(tally_command PRIVATE target.c warm.c)
else()
  target_sources(tally_command PRIVATE preload_absent.c)
endif()
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(recording.c TARGET_DIRECTORY tally_command PROPERTIES
                            COMPILE_DEFINITIONS "TL_BIN_TO_LIB=\"${bin_to_lib}\"")
