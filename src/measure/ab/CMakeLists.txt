target_sources(tally_command PRIVATE duel.c)
