tally_scenario(whole_commands whole.py)
