target_sources(tally_runtime PRIVATE own_stack.c)
