tally_test(base_files files.c)
