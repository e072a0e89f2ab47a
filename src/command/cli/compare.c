/* tally compare */
#include "command/cli/commands.h"
#include "command/cli/judging.h"
#include "command/load/read.h"

static int compare(void *ctx, const tl_arguments *arguments, tally_error *err)
{
    tl_judging *judging = ctx;
    const char *const *paths = arguments->words.items;
    tl_run old = {0}, new = {0};
    bool failed = tl_judging_start(judging, paths[0], paths[1], err) ||
                  tl_run_load(paths[0], &old, err) || tl_run_load(paths[1], &new, err) ||
                  tl_judging_compare(judging, &old, &new, NULL, err);
    int status = failed ? err->code : tl_judging_deliver(judging, &old, &new, err);
    tl_arena_free(&judging->comparison.arena);
    tl_run_free(&old);
    tl_run_free(&new);
    return status;
}

const tl_command tl_compare_command = {.name = "compare",
                                       .summary = "Judge the change between two saved runs",
                                       .usage = "OLD_RUN NEW_RUN [FLAGS]",
                                       .details = TL_JUDGING_HELP,
                                       .flags = tl_judging_flags,
                                       .options_size = sizeof(tl_judging),
                                       .least_words = 2,
                                       .most_words = 2,
                                       .run = compare};
