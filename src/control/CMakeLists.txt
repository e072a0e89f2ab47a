target_sources(
  tally_control
  PRIVATE advice.c breakdown.c channel.c counting.c latency.c measure.c options.c pilot.c process.c
          progress.c protocol.c shift.c suite.c summary.c timing.c)
