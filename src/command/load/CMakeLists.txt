target_sources(tally_command PRIVATE decode.c from_gbench.c read.c)
