target_sources(tally_support PRIVATE journal.c reader.c)
tally_platform_sources(tally_support pages)
target_sources(tally_runtime PRIVATE handover.c)
