/* Call stacks and allocation sites as text. */
#ifndef TL_CORE_VIEW_TEXT_SITES_H
#define TL_CORE_VIEW_TEXT_SITES_H

#include "core/run/stacks.h"
#include "core/view/table.h"
#include "core/view/view.h"

/* A function's name without its C++ template arguments and parameters. */
const char *tl_brief_function(tl_arena *arena, const char *function);

/* Sites that are per step, as a benchmark has them. */
void tl_text_step_sites(tl_page *page, const char *title, const tl_run_sites *sites,
                        const tl_view *view);

/* The sites of a whole program. */
void tl_text_heap_sites(tl_page *page, const tl_run_heap *heap, const tl_view *view);

void tl_text_cpu(tl_page *page, const tl_run_cpu *cpu, const tl_view *view);

#endif
