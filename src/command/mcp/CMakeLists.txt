target_sources(tally_command PRIVATE protocol.c tools.c)
