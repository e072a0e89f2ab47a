target_sources(tally_support PRIVATE cfi.c entry.c object.c step.c)
