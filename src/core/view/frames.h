/* Call stacks as people read them. Results are kept in the arena. */
#ifndef TL_CORE_VIEW_FRAMES_H
#define TL_CORE_VIEW_FRAMES_H

#include "core/run/stacks.h"
#include "core/view/names.h"

/* "grow (vec.c:7)", for the first frame of a site that is not C++'s or Rust's library. */
const char *tl_site_title(tl_arena *arena, const tl_run_site *site);

/* Its next few callers, its span and its pool, as one line; NULL if there is nothing to say. */
const char *tl_site_context(tl_arena *arena, const tl_run_site *site);

/* "blocked in fsync" or "waiting for a processor"; NULL for time that was spent running. */
const char *tl_site_state(tl_arena *arena, const tl_run_site *site);

/* Adds together the sites that differ only beyond those frames, and so would look like repeats. */
tl_run_sites tl_sites_as_shown(tl_arena *arena, const tl_run_sites *sites);

/* One site with only those frames. */
tl_run_site tl_site_as_shown(tl_arena *arena, const tl_run_site *site);

#endif
