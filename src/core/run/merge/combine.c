#include "core/run/merge/combine.h"

#include "core/base/strings.h"
#include "core/run/merge/fields.h"
#include "core/run/merge/runs.h"
#include <stdlib.h>
#include <string.h>

#define WARN_ONCE(run, ...)                              \
    tl_strings_add_once(&(run)->arena, &(run)->warnings, \
                        tl_arena_format(&(run)->arena, __VA_ARGS__))

static int by_path(const void *left, const void *right)
{
    return strcmp(((const tl_merge_input *)left)->path, ((const tl_merge_input *)right)->path);
}

/* Returns how many inputs measured it, or a negative errno. */
static int64_t check_metric(tl_run *into, const char *name, const tl_merge_input *inputs,
                            size_t count, tally_error *err)
{
    const tl_merge_input *first = NULL;
    const tl_run_metric *known = NULL;
    int64_t measured = 0;
    for (const tl_merge_input *input = inputs; input < inputs + count; input++) {
        const tl_run_metric *metric = TL_FIND(&input->run.metrics, name);
        if (!metric || metric->missing)
            continue;
        if (!measured++) {
            first = input;
            known = metric;
        }
        if (tl_known_to_differ(known->unit, metric->unit))
            return tl_fail(err, EINVAL,
                           "%.60s is in %.20s in '%s' but in %.20s in '%s'; give the two metrics "
                           "different names",
                           name, known->unit, first->path, metric->unit, input->path);
        if (metric->simulated && tl_known_to_differ(known->source, metric->source))
            return tl_fail(err, EINVAL,
                           "'%s' was simulated on '%s', and '%s' on '%s'; measure both with one "
                           "tally and one --simulate",
                           first->path, known->source, input->path, metric->source);
        if (tl_known_to_differ(known->scope, metric->scope))
            WARN_ONCE(into, "%s covers '%s' in some parts and '%s' in others", name, known->scope,
                      metric->scope);
    }
    return measured;
}

static void warn_if_partial(tl_run *into, const char *what, size_t measured, size_t count)
{
    if (measured && measured < count)
        WARN_ONCE(into,
                  "%s was measured in only %zu of the %zu runs, so its figures leave out the rest",
                  what, measured, count);
}

static int check_metrics(tl_run *into, const tl_merge_input *inputs, size_t count, tally_error *err)
{
    TL_EACH(metric, &into->metrics) {
        int64_t measured = check_metric(into, metric->name, inputs, count, err);
        if (measured < 0)
            return (int)measured;
        bool is_simulated = tl_list_draws_on(metric->name, TL_FROM_SIMULATOR);
        warn_if_partial(into, is_simulated ? "sim-*" : metric->name, (size_t)measured, count);
    }
    return 0;
}

static void check_stacks(tl_run *into, const tl_merge_input *inputs, size_t count)
{
    size_t heaps = 0, cpus = 0;
    for (size_t i = 0; i < count; i++) {
        const tl_run_stacks *stacks = &inputs[i].run.stacks;
        heaps += stacks->heap && !stacks->heap->missing;
        cpus += stacks->cpu && !stacks->cpu->missing;
    }
    warn_if_partial(into, "the heap", heaps, count);
    warn_if_partial(into, "the CPU profile", cpus, count);
}

/* The sum claims only the origins that all its parts have in common. */
static void describe_origin(tl_run *into, const tl_merge_input *inputs, size_t count)
{
    static const tl_machine no_machine;
    static const tl_program no_program;
    tl_merger merger = {.index.arena = &into->arena};
    into->machine = tl_shape_new(&tl_machine_shape, &into->arena);
    into->program = tl_shape_new(&tl_program_shape, &into->arena);
    for (size_t i = 0; i < count && !into->arena.failed; i++) {
        const tl_run *run = &inputs[i].run;
        tl_merge_fields(&merger, &tl_machine_shape, into->machine,
                        run->machine ? run->machine : &no_machine, i == 0);
        tl_merge_fields(&merger, &tl_program_shape, into->program,
                        run->program ? run->program : &no_program, i == 0);
        into->label = i == 0 || tl_compare_text(into->label, run->label) == 0 ? run->label : NULL;
        if (run->exact && tl_known_to_differ(into->exact->cpu_level, run->exact->cpu_level))
            WARN_ONCE(into, "the parts were counted at different CPU levels");
    }
}

int tl_combine(tl_run *sum, tl_merge_input *inputs, size_t count, tally_error *err)
{
    tl_run_init(sum);
    tl_run *runs = tl_arena_alloc(&sum->arena, count, sizeof *runs);
    if (!runs)
        return tl_no_memory(err);
    qsort(inputs, count, sizeof *inputs, by_path);
    for (size_t i = 0; i < count; i++) {
        runs[i] = inputs[i].run;
        runs[i].profile.timeline = NULL; /* each has a clock of its own */
    }
    tl_run_merge(sum, runs, count);
    int status = check_metrics(sum, inputs, count, err);
    if (status)
        return status;
    check_stacks(sum, inputs, count);
    tl_combine_benchmarks(sum, inputs, count);
    tl_combine_parts(sum, inputs, count);
    describe_origin(sum, inputs, count);
    return sum->arena.failed ? tl_no_memory(err) : 0;
}
