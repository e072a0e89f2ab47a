target_sources(
  tally_support
  PRIVATE baseline.c benchmark.c code.c flow.c flow_merge.c from_meter.c origin.c per_step.c profile.c run.c shape.c
          span_merge.c spread.c timeline.c write.c)
target_sources(tally_command PRIVATE decode.c read.c)
