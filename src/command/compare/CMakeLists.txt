target_sources(
  tally_command
  PRIVATE attribution.c budgets.c cause.c causes.c compare.c gate.c likeness.c owners.c placement.c quantity.c
          renamings.c rules.c subject.c wording.c)
