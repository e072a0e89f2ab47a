target_sources(tally_support PRIVATE copy.c fill.c scan.c shape.c write.c)
target_sources(tally_command PRIVATE value.c)
