target_sources(tally_support PRIVATE capture.c harvest.c journal.c names.c)
target_sources(tally_runtime PRIVATE span.c)
