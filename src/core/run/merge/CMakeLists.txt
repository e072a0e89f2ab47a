target_sources(tally_support PRIVATE flow.c spans.c)
target_sources(tally_command PRIVATE benchmarks.c code.c combine.c parts.c runs.c stacks.c)
