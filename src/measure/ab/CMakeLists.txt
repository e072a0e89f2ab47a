target_sources(tally_command PRIVATE command_runs.c command_set.c commands.c interleave.c looks.c parameters.c
                                     profiles.c ranking.c sides.c workers.c)
