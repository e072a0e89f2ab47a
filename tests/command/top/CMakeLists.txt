tally_scenario(top top.py)
