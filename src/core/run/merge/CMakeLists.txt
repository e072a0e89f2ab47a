target_sources(tally_support PRIVATE fields.c spans.c)
target_sources(tally_command PRIVATE benchmarks.c combine.c parts.c runs.c)
