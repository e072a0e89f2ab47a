target_sources(tally_support PRIVATE findings.c pattern.c sparkline.c text_flow.c span_rows.c text_calls.c text_spans.c page.c table.c text.c text_benchmarks.c text_code.c
                                     text_profile.c text_scopes.c units.c view.c)
