tally_scenario(overhead_budgets budgets.py)
