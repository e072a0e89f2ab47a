target_sources(tally_command PRIVATE child.c)
