#include "measure/ab/sides.h"

#include <string.h>
#include <unistd.h>

/* A benchmark's name may hold colons too, so the file is the shortest start that exists. */
tl_ab_side tl_ab_side_named(tl_arena *arena, const char *word)
{
    for (const char *colon = word; access(word, F_OK) != 0 && (colon = strchr(colon, ':'));
         colon++) {
        const char *path = tl_arena_format(arena, "%.*s", (int)(colon - word), word);
        if (access(path, F_OK) == 0)
            return (tl_ab_side){path, .benchmark = colon + 1};
    }
    return (tl_ab_side){.path = word};
}

tl_ab_side tl_ab_side_of(const tl_checkout *checkout)
{
    return (tl_ab_side){checkout->state == TL_BUILT ? checkout->program : NULL,
                        .directory = checkout->directory, .environment = checkout->environment,
                        .top = checkout->top};
}

/* Leaves only the named benchmark, under the name that the pair will share. */
static int keep_only_named(tl_ab_side *side, const char *shared_name, tally_error *err)
{
    tl_suite *suite = &side->program.suite;
    tl_trial *trial = TL_FIND(&suite->trials, side->benchmark);
    if (!trial)
        return tl_fail(err, ENOENT, "%s has no benchmark '%s'; its --list prints the names",
                       side->path, side->benchmark);
    trial->result->name = shared_name;
    suite->trials.items = trial;
    suite->run->benchmarks.items = trial->result;
    suite->trials.count = suite->run->benchmarks.count = 1;
    return 0;
}

int tl_ab_sides_open(tl_ab_side sides[2], char *const *arguments, const tl_bench_options *options,
                     tl_arena *arena, tally_error *err)
{
    if (!sides[0].benchmark != !sides[1].benchmark)
        return tl_fail(err, EINVAL,
                       "name a benchmark on both sides, or on neither: BINARY:OLD BINARY:NEW");
    const char *shared_name = NULL;
    if (sides[0].benchmark)
        shared_name = tl_arena_format(arena, "%s → %s", sides[0].benchmark, sides[1].benchmark);
    for (tl_ab_side *side = sides; side < sides + 2; side++) {
        tl_run_init(&side->program.run);
        side->program.suite = (tl_suite){.options = options, .run = &side->program.run};
        if (side->path &&
            (tl_bench_program_open(&side->program, side->path, arguments, side->directory,
                                   side->environment, options, err) ||
             (shared_name && keep_only_named(side, shared_name, err))))
            return err->code;
    }
    return sides[0].program.suite.trials.count
               ? 0
               : tl_suite_require_trials(&sides[1].program.suite, err);
}
