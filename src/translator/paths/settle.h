/* Turns the counters on call paths into costs. These do nothing unless the launcher asked for a
 * profile, and the caller holds the lock. */
#ifndef TL_TRANSLATOR_PATHS_SETTLE_H
#define TL_TRANSLATOR_PATHS_SETTLE_H

#include "translator/paths/tree.h"

/* Returns false when there is too little address space. */
bool tl_settle_start(void);

/* Call for a node that may now run, though no cell has led to it. */
void tl_settle_watch(tl_path_node *node);

/* Gives the present weight to all that has run since the last time. */
void tl_settle_weigh(void);

/* Clears the costs, having first entered them in the ledger if `hand_in` is set. */
void tl_settle_paths(bool hand_in);

#endif
