target_sources(tally_command PRIVATE translated.c)

if(TALLY_EXACT_UNAVAILABLE)
  target_sources(tally_control PRIVATE unavailable.c)
  set_source_files_properties(unavailable.c TARGET_DIRECTORY tally_control PROPERTIES
                              COMPILE_DEFINITIONS "TL_EXACT_UNAVAILABLE=\"${TALLY_EXACT_UNAVAILABLE}\"")
  return()
endif()

target_sources(tally_control PRIVATE collect.c launch.c)
