tally_test(stats stats.c)
