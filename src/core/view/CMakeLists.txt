target_sources(
  tally_support
  PRIVATE benchmarks.c calls.c code.c cpu.c findings.c flow.c frames.c growth.c heap.c names.c order.c printer.c parts.c
          pattern.c ranking.c report.c sampled_threads.c section.c simulated.c spans.c sparkline.c table.c text.c units.c view.c wall.c)
target_sources(tally_command PRIVATE browse.c function.c reshape.c narrow.c slice.c source.c tree.c tree_code.c)
