tally_scenario(mcp mcp.py)
