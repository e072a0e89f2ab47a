/* Revisions that are checked out and built in a scratch folder, for ab, history and bisect.
 *
 * The user's repository is only read. Each checkout is a repository of its own that borrows its
 * objects, and fetches for itself what a partial clone lacks. */
#ifndef TL_MEASURE_REVISIONS_CHECKOUT_H
#define TL_MEASURE_REVISIONS_CHECKOUT_H

#include "core/base/flags.h"
#include "measure/child/scratch.h"
#include "measure/revisions/repository.h"

/* How a revision is turned into something to measure. Paths are from the present directory. */
typedef struct tl_build_recipe {
    const char *command; /* for the shell */
    tl_strings keep;     /* what is copied from the working tree over every revision */
    const char *binary;  /* what the command makes; NULL when whole commands are measured */
} tl_build_recipe;

/* --build and --keep. */
extern const tl_flag tl_build_flags[];

/* Start from {0}, and close it in any case. It must not move. */
typedef struct tl_builder {
    const tl_repository *repository;
    const tl_build_recipe *recipe;
    tl_scratch scratch;
    const char *kept_sum;  /* a checksum of the kept files, or NULL if there are none */
    bool needs_submodules; /* a build has failed until they were fetched */
} tl_builder;

/* A place in which revisions are built, one after another. Start from {.folder = NAME}. Places
 * whose programs are compared need names of one length, so that paths take the same room. */
typedef struct tl_checkout {
    const char *folder;
    bool incremental; /* the next build starts from what the last one left */

    /* Set by tl_checkout_build. */
    tl_revision revision;
    const char *top;
    const char *directory;    /* what stands for the present directory */
    const char *program;      /* the recipe's binary, if it has one */
    char *const *environment; /* ours, with search paths that lead here before the working tree */
    enum { TL_UNUSED_CHECKOUT, TL_BUILD_FAILED, TL_BINARY_ABSENT, TL_BUILT } state;
} tl_checkout;

/* Checks the recipe, and takes a copy of the kept files, so that the user can go on editing. */
int tl_builder_open(tl_builder *builder, const tl_repository *repository,
                    const tl_build_recipe *recipe, tally_error *err);
void tl_builder_close(tl_builder *builder);

/* Checks `revision` out and builds it. A build that fails is no error here, and shows in `state`.
 */
int tl_checkout_build(tl_builder *builder, tl_checkout *checkout, tl_revision revision,
                      tally_error *err);

/* Fails unless it is built, and then prints the end of the build's output on stderr. */
int tl_checkout_require(const tl_builder *builder, const tl_checkout *checkout, tally_error *err);

/* The source files that include a benchmark header, as paths from the present directory. */
tl_strings tl_checkout_benchmark_sources(const tl_builder *builder, const tl_checkout *checkout);

#endif
