tally_scenario(history_stored stored.py)
tally_scenario(history_measured measured.py)
