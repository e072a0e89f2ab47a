target_sources(
  tally_support
  PRIVATE baseline.c benchmark.c code.c flow.c from_exact.c metric.c metric_table.c origin.c
          paths.c paths_from_exact.c per_step.c profile.c reduce.c run.c simulator.c sites.c spread.c stacks.c timeline.c)
target_sources(tally_command PRIVATE comparison.c)
tally_platform_sources(tally_support machine)
add_subdirectory(merge)
