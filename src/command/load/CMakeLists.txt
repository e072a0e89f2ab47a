target_sources(tally_command PRIVATE decode.c from_gbench.c order.c read.c)
