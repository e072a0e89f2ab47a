target_sources(tally_command PRIVATE fixture.c metered.c replay.c stat.c streams.c)
tally_platform_sources(tally_command peek)
