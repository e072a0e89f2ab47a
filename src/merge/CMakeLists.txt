target_sources(tally_command PRIVATE benchmarks.c code.c combine.c parts.c runs.c stacks.c)
