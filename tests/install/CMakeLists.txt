tally_scenario(installed installed.py)
tally_scenario(packages packages.py)
tally_scenario(tutorials tutorials.py)
