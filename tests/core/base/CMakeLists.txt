tally_test(base_files files.c)
tally_test(base_descriptors descriptors.c)
tally_test(base_processes processes.c)
