tally_scenario(installed installed.py)
