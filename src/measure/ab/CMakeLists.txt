target_sources(tally_command PRIVATE commands.c interleave.c profiles.c sides.c)
