/* What a sampled block adds to its site and to the heap's level. Callers hold the tracer's lock. */
#ifndef TL_RUNTIME_HEAP_COSTS_H
#define TL_RUNTIME_HEAP_COSTS_H

#include "runtime/journal/layout.h"
#include <stddef.h>

/* `weight` is how many allocations the sample stands for. */
void tl_costs_count(tl_stack_entry *stack, size_t size, double weight);
void tl_costs_born(tl_journal_head *head, tl_stack_entry *stack, size_t size, double weight);
void tl_costs_died(tl_journal_head *head, tl_stack_entry *stack, size_t size, double weight,
                   bool short_lived);

#endif
