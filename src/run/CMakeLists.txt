target_sources(
  tally_support
  PRIVATE baseline.c benchmark.c code.c flow.c flow_merge.c from_exact.c from_meter.c origin.c
          per_step.c profile.c run.c sites.c span_merge.c spread.c stacks.c timeline.c)
target_sources(tally_command PRIVATE comparison.c decode.c from_gbench.c index.c order.c parts.c
                                     read.c refit.c)
tally_platform_sources(tally_support machine)
