target_sources(
  tally_support
  PRIVATE baseline.c benchmark.c code.c flow.c from_exact.c origin.c per_step.c profile.c run.c
          sites.c spread.c stacks.c timeline.c)
target_sources(tally_support PRIVATE ../base/descriptor.c)
target_sources(tally_command PRIVATE comparison.c index.c parts.c refit.c)
tally_platform_sources(tally_support machine)
add_subdirectory(merge)
