/* --of and --focus: leaving out of a run, or of a tree, what the reader did not ask for. */
#ifndef TL_CORE_VIEW_NARROW_H
#define TL_CORE_VIEW_NARROW_H

#include "core/view/tree.h"

#define TL_NOTHING_IN_FOCUS "nothing here matches --focus '%.100s'; leave it out to see the names"

/* Leaves only the profile that `of` names, as tl_tree_source_names has them, or "locks". */
int tl_run_keep_profile(tl_run *run, const char *of, tally_error *err);

/* Leaves the stacks that pass through a function or span that the patterns admit, and the locks,
 * queues, tasks, gauges, functions and benchmarks that they name. Totals stay whole, and spans are
 * left to the view. Returns how many things are left, not counting spans. */
size_t tl_run_focus(tl_run *run, const char *patterns);

bool tl_benchmarks_have_spans(const tl_run *run);

/* Leaves the costs of the paths that pass through something that the patterns admit. Returns
 * whether there are any. */
bool tl_tree_focus(tl_tree *tree, const char *patterns);

#endif
