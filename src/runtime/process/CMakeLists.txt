target_sources(tally_runtime PRIVATE background.c baseline.c copies.c lifetime.c lock.c output.c own_stack.c
                                     settings.c signals.c usage.c warnings.c)
