tally_scenario(run_released released.py)
tally_test(run_metrics metrics.c)
