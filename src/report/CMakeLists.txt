target_sources(tally_support PRIVATE page.c table.c text.c text_benchmarks.c text_code.c
                                     text_profile.c text_scopes.c units.c view.c)
