target_sources(tally_support PRIVATE fill.c scan.c shape.c write.c)
target_sources(tally_command PRIVATE copy.c value.c)
