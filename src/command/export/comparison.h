/* A comparison, for a terminal and for a pull request. */
#ifndef TL_COMMAND_EXPORT_COMPARISON_H
#define TL_COMMAND_EXPORT_COMPARISON_H

#include "core/run/comparison.h"
#include "core/view/printer.h"

void tl_comparison_text(tl_printer *printer, const tl_comparison *comparison);
void tl_comparison_markdown(tl_printer *printer, const tl_comparison *comparison);

/* Phrases that the formats share. They are kept in the arena. */
const char *tl_row_change(tl_arena *arena, const tl_change_row *row);
const char *tl_row_interval(tl_arena *arena, const tl_change_row *row);
const char *tl_row_verdict(tl_arena *arena, const tl_change_row *row);
const char *tl_cause_phrase(tl_arena *arena, const tl_cause *cause);

tl_ink tl_row_ink(const tl_change_row *row);

/* "Cannot judge sort and 3 more: WHY.", for each reason that the outcomes give. */
tl_strings tl_outcome_phrases(tl_arena *arena, const tl_comparison *comparison);

/* Whether the outcome is undecided, whatever that does to the exit status. */
bool tl_comparison_is_undecided(const tl_comparison *comparison);

/* Whether a row's first causes are those of another row, under which a short report has them. */
bool tl_row_borrows_causes(const tl_comparison *comparison, const tl_change_row *row);

/* Whether a row deserves a line in a short report. */
bool tl_row_is_notable(const tl_change_row *row);

#endif
