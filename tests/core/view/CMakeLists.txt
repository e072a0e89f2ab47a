tally_test(report_layout layout.c)
tally_test(report_names names.c)
