tally_scenario(run_released released.py)
