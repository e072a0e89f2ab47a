/* What a merged run remembers of each input, so that reports can show the imbalance. */
#include "core/base/sort.h"
#include "core/base/strings.h"
#include "core/run/merge/combine.h"
#include "core/run/merge/spans.h"
#include <math.h>

enum { KEPT_SPANS = 64, KEPT_BENCHMARKS = 1024 };

/* A name occurs once on any path, so adding its spans counts nothing twice. */
static tl_span_merger by_name(tl_arena *arena, const tl_run_spans *spans)
{
    tl_span_merger merger = {.arena = arena, .flat = true, .brief = true};
    tl_merger_add(&merger, spans);
    return merger;
}

static int by_value(const void *left, const void *right, TL_UNUSED const void *context)
{
    const tl_amount *a = left, *b = right;
    return a->value != b->value ? TL_ORDER(b->value, a->value) : strcmp(a->name, b->name);
}

static tl_amounts costliest_spans(tl_run *run)
{
    tl_span_merger names = by_name(&run->arena, &run->profile.spans);
    tl_amounts times = {0};
    TL_EACH(span, &names.spans)
        if (!isnan(tl_span_total(span, TL_METRIC_TIME)))
            TL_APPEND(&run->arena, &times, {span->name, tl_span_total(span, TL_METRIC_TIME)});
    TL_SORT(&run->arena, &times, by_value);
    times.count = TL_MIN(times.count, KEPT_SPANS);
    return times;
}

/* A part that has spans but never entered this one spent no time in it. */
static tl_amounts time_in(tl_arena *arena, const tl_amounts *chosen, const tl_run_spans *spans)
{
    tl_arena scratch = {0};
    tl_span_merger names = by_name(&scratch, spans);
    tl_amounts kept = {0};
    for (size_t i = 0; spans->count && i < chosen->count; i++) {
        int64_t at = tl_merger_find(&names, -1, chosen->items[i].name);
        TL_APPEND(arena, &kept,
                  {chosen->items[i].name,
                   at < 0 ? 0 : tl_span_total(&names.spans.items[at], TL_METRIC_TIME)});
    }
    arena->failed |= scratch.failed;
    tl_arena_free(&scratch);
    return kept;
}

static tl_run_part part_of(tl_arena *arena, const tl_merge_input *input, const tl_amounts *chosen)
{
    const tl_run *run = &input->run;
    const char *file = tl_base_name(input->path);
    tl_run_part part = {.name =
                            run->label ? tl_arena_format(arena, "%s [%s]", file, run->label) : file,
                        .host = run->machine ? run->machine->host : NULL,
                        .pid = run->program ? run->program->pid : 0,
                        .totals = run->totals,
                        .span_time = time_in(arena, chosen, &run->profile.spans)};
    TL_EACH(benchmark, &run->benchmarks)
        if (part.benchmark_time.count < KEPT_BENCHMARKS &&
            !TL_FIND(&part.benchmark_time, benchmark->name))
            TL_APPEND(arena, &part.benchmark_time,
                      {benchmark->name, tl_benchmark_value(benchmark, TL_METRIC_TIME)});
    return part;
}

void tl_combine_parts(tl_run *into, const tl_merge_input *inputs, size_t count)
{
    tl_arena *arena = &into->arena;
    tl_amounts chosen = costliest_spans(into);
    for (const tl_merge_input *input = inputs; input < inputs + count; input++) {
        TL_EACH(part, &input->run.parts)
            TL_APPEND(arena, &into->parts, *part);
        if (!input->run.parts.count)
            TL_APPEND(arena, &into->parts, part_of(arena, input, &chosen));
    }
}
