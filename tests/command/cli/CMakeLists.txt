tally_scenario(cli_commands commands.py)
