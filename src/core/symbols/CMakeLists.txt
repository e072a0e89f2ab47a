target_sources(tally_support PRIVATE fold.c)
if(TALLY_PLATFORM STREQUAL linux)
  # libdw is loaded at run time, and libdw.h declares what is used of it, so nothing is needed here.
  target_sources(tally_support PRIVATE frames.c libdw.c modules.c symbols.c)
else()
  target_sources(tally_support PRIVATE symbols_absent.c)
endif()
