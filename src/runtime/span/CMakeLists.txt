target_sources(
  tally_runtime
  PRIVATE calibrate.c calls.c collect.c control.c ended.c enter.c function_names.c function_symbols.c
          functions.c lifetime.c names.c park.c readings.c record.c registry.c report.c
          sample.c setup.c stack.c thread.c timeline.c tree.c unwound.c waits.c)
target_sources(${TALLY_OWNER_TARGET} PRIVATE shared.c)
