tally_test(compare_verdicts verdicts.c)
tally_scenario(compare_saved saved.py)
tally_scenario(compare_live live.py)
tally_scenario(compare_revisions revisions.py)
