tally_test(report_layout layout.c)
