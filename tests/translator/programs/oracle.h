/* Two ways to count a call: by the translator, and by single-stepping it natively with the trap
 * flag. The second shares no code with the first, not even Zydis. */
#ifndef TESTS_EXACT_ORACLE_H
#define TESTS_EXACT_ORACLE_H

#include "core/exact/counts.h"

#include <stdbool.h>

void only_return(void);

/* Each gives the cost of `function`, less that of one which only returns. */
tl_exact_counts count_translated(void (*function)(void));
tl_exact_counts count_stepped(void (*function)(void));

/* Runs `work` natively in a child, which has this process's addresses and choices of library
 * code. Returns whether it finished. */
bool in_native_child(void (*work)(void));

/* Zeroed memory that such a child can write its results to. */
void *shared_memory(unsigned long size);

/* Prints both if they differ. */
bool counts_agree(const char *what, tl_exact_counts counted, tl_exact_counts expected);

#endif
