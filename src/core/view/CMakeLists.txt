target_sources(
  tally_support
  PRIVATE findings.c page.c pattern.c span_rows.c sparkline.c table.c text.c text_benchmarks.c
          text_calls.c text_code.c text_cpu.c text_flow.c text_profile.c text_scopes.c text_sites.c
          text_spans.c text_stacks.c units.c view.c)
