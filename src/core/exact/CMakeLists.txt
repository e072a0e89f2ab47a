target_sources(tally_support PRIVATE client.c names.c simulated.c)
if(NOT TALLY_EXACT_UNAVAILABLE)
  target_sources(tally_support PRIVATE program.c)
endif()
