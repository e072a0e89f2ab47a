tally_platform_sources(tally_support object)
if(TALLY_PLATFORM STREQUAL linux)
  target_sources(tally_support PRIVATE cfi.c entry.c step.c)
endif()
