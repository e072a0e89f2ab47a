tally_scenario(flow_figures figures.py)
tally_scenario(flow_uses uses.py)
