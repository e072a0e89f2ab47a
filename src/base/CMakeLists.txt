target_sources(tally_support PRIVATE error.c file.c flags.c format.c library.c memory.c text.c
                                     variables.c)
target_sources(tally_runtime PRIVATE version.c)
