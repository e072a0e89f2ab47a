target_sources(tally_support PRIVATE harvest.c names.c stamp.c)
if(TALLY_PLATFORM STREQUAL linux)
  target_sources(tally_support PRIVATE capture.c journal.c)
endif()
