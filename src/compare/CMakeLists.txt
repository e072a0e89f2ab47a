target_sources(
  tally_command
  PRIVATE budgets.c causes.c compare.c duel.c gate.c likeness.c quantity.c rules.c subject.c
          ../report/comparison.c ../report/comparison_markdown.c ../report/comparison_text.c
          ../report/markdown_text.c ../run/comparison.c)
