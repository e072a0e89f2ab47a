target_sources(tally_command PRIVATE tools.c)
