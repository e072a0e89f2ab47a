target_sources(
  tally_control PRIVATE advice.c breakdown.c channel.c counting.c latency.c measure.c options.c pilot.c
                        process.c progress.c protocol.c shift.c suite.c summary.c timing.c)
target_sources(tally_support PRIVATE ../run/fill.c ../run/from_exact.c ../run/scan.c)
