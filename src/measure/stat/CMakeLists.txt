target_sources(tally_command PRIVATE metered.c stat.c)
