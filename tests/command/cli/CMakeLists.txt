tally_scenario(cli_commands commands.py)
tally_scenario(cli_matrix matrix.py)
