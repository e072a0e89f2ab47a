tally_scenario(compatibility_programs programs.py)
tally_scenario(compatibility_saved saved.py)
