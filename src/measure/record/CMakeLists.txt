target_sources(tally_command PRIVATE census.c collect.c findings.c journals.c levels.c levels_verdict.c locks.c
                                     outside.c recording.c spans.c watcher.c watcher_clock.c window.c)
if(TALLY_PLATFORM STREQUAL linux)
  target_sources(tally_command PRIVATE retire.c target.c)
else()
  target_sources(tally_command PRIVATE preload_absent.c)
endif()
