tally_scenario(installed installed.py)
tally_scenario(packages packages.py)
