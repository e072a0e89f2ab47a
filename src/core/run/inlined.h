/* Divides each call path's own cost among the calls that were inlined into its function. */
#ifndef TL_CORE_RUN_INLINED_H
#define TL_CORE_RUN_INLINED_H

#include "core/exact/result.h"
#include "core/run/paths.h"

/* `pieces` has a root for each function of the machine code, and under it the inlined calls, with
 * their costs over all paths. `path_of` gives the node in `calls` for each of the profile's paths,
 * and `piece_at` the node in `pieces` for each of its addresses; -1 stands for none. The first
 * metric is instructions. Failure shows in the builder's arena. */
void tl_paths_divide(tl_path_builder *calls, const tl_run_paths *pieces,
                     const tl_exact_profile *profile, const int64_t *path_of,
                     const int64_t *piece_at);

#endif
