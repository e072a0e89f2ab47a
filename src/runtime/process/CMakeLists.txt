target_sources(
  tally_runtime PRIVATE background.c baseline.c copies.c dispositions.c lifetime.c lock.c output.c
                        own_stack.c settings.c signals.c streams.c unloading.c usage.c warnings.c)
