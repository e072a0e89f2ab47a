/* Two revisions of a git repository, checked out and built in a scratch folder. */
#ifndef TL_MEASURE_AB_REVISIONS_H
#define TL_MEASURE_AB_REVISIONS_H

#include "core/base/memory.h"
#include "measure/child/scratch.h"

/* Start from {0}. In each pair, the old side comes first. */
typedef struct tl_revisions {
    const char *names[2];       /* for messages, such as "main (1a2b3c4)" */
    const char *directories[2]; /* what stands for the present directory in each checkout */
    bool old_is_built;
    tl_scratch scratch;
} tl_revisions;

/* Runs the shell command `build` in both ends of `range`, which is BASE[..HEAD]. `binary` is what
 * it makes, and is not copied from the working tree. Fails if the new side does not build. Remove
 * the scratch folder afterwards in any case. */
int tl_revisions_build(tl_revisions *revisions, const char *range, const char *build,
                       const char *binary, tl_arena *arena, tally_error *err);

#endif
