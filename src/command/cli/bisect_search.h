/* The search that `tally bisect` makes. */
#ifndef TL_COMMAND_CLI_BISECT_SEARCH_H
#define TL_COMMAND_CLI_BISECT_SEARCH_H

#include "command/cli/ab_measure.h"

/* Start from {0}, and close it in any case. */
typedef struct tl_bisection {
    tl_builder builder;
    tl_commits commits;     /* from GOOD to BAD */
    const tl_commit *found; /* NULL if nothing is worse */
    const tl_commit *base;  /* what `ab` compares it with */
    tl_ab ab;
    tl_commits skipped; /* those just before it that could not be measured */
    bool gradual;       /* it is worse than GOOD, but not than its parent */
    bool is_merge;
    bool more; /* BAD is worse than it is */
    size_t builds;
} tl_bisection;

int tl_bisect(tl_bisection *result, const tl_repository *repository, const char *range,
              const tl_ab_settings *settings, tally_error *err);
void tl_bisection_close(tl_bisection *result);

#endif
