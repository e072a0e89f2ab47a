target_sources(
  tally_command
  PRIVATE budgets.c causes.c compare.c gate.c likeness.c quantity.c rules.c subject.c)
