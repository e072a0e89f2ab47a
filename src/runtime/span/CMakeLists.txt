target_sources(
  tally_runtime
  PRIVATE background.c baseline.c calibrate.c calls.c collect.c control.c ended.c enter.c
          function_names.c functions.c lifetime.c names.c output.c owner.c park.c qualified.c readings.c
          record.c registry.c sample.c settings.c setup.c signals.c stack.c thread.c timeline.c tree.c
          tracing.c usage.c waits.c)
target_sources(${TALLY_OWNER_TARGET} PRIVATE shared.c)
