tally_scenario(gbench_agreement agreement.py)
tally_scenario(gbench_adoption adoption.py)
