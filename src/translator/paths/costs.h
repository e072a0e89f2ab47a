/* Turns the counters on call paths into costs. The caller holds the lock. */
#ifndef TL_TRANSLATOR_PATHS_COSTS_H
#define TL_TRANSLATOR_PATHS_COSTS_H

#include "translator/paths/tree.h"

/* Returns false when there is too little address space. */
bool tl_path_costs_start(void);

/* Call for a node that may now run, though no cell has led to it. */
void tl_path_costs_watch(tl_path_node *node);

/* Gives the present weight to all that has run since the last time. */
void tl_path_costs_weigh(void);

/* Clears the costs, having first entered them in the ledger if `hand_in` is set. */
void tl_path_costs_flush(bool hand_in);

#endif
