/* Which rows can fail a comparison, and whether any does. */
#ifndef TL_COMMAND_COMPARE_GATE_H
#define TL_COMMAND_COMPARE_GATE_H

#include "command/compare/compare.h"

/* Sets a row's margin, and whether it gates. Returns false if it is to be left out altogether. */
bool tl_gate_admit(tl_change_row *row, const tl_policy *policy, const tl_traits *traits,
                   tl_arena *arena);

/* How many benchmarks failed on the new side. */
size_t tl_gate_failures(const tl_comparison *comparison);

/* Once the rows have verdicts: marks those that fail, and words the outcome. */
void tl_gate_decide(tl_comparison *comparison, const tl_policy *policy, double drift);

/* The row for another metric of the same subject, or NULL. */
tl_change_row *tl_row_beside(const tl_comparison *comparison, const tl_change_row *row,
                             const char *metric);

#endif
