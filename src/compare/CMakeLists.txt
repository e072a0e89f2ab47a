target_sources(
  tally_command PRIVATE ../report/comparison.c ../report/comparison_markdown.c
                        ../report/comparison_text.c ../report/markdown_text.c ../run/comparison.c)
