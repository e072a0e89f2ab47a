tally_scenario(child_signals signals.py)
tally_scenario(child_lib_folder lib_folder.py)
