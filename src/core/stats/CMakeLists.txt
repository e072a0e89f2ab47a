target_sources(tally_support PRIVATE arithmetic.c growth.c histogram.c sample.c verdict.c)
target_sources(tally_command PRIVATE rise.c)
