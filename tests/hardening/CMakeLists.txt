tally_scenario(hardening faults.py)
