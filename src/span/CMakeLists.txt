target_sources(tally_runtime PRIVATE baseline.c)
