target_sources(tally_support PRIVATE baseline.c per_step.c span_merge.c benchmark.c code.c from_meter.c origin.c profile.c run.c
                                     shape.c write.c)
target_sources(tally_command PRIVATE decode.c read.c)
