#include "compare/subject.h"

#include "base/format.h"
#include "run/span_merge.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static tl_nature nature_of(const char *metric)
{
    static const char *const exact[] = {
        "allocs",         "alloc-bytes",    "frees",    "freed-bytes", "peak-bytes", "exact-instructions",
        "exact-branches", "rep-iterations", "syscalls", "calls"};
    for (size_t i = 0; i < TL_COUNT(exact); i++)
        if (strcmp(metric, exact[i]) == 0)
            return TL_EXACT;
    bool counts_work = !strcmp(metric, "instructions") || !strcmp(metric, "branches");
    return counts_work ? TL_STABLE : TL_DRIFTS;
}

static tl_measure measure(const tl_run *run, const char *name, const char *unit, double value)
{
    const tl_run_metric *metric = TL_FIND(&run->metrics, name);
    return (tl_measure){name, unit ? unit : tl_run_unit(run, name), nature_of(name), value,
                        .low = value, .high = value, .why = metric ? metric->missing : NULL};
}

static void add_known(tl_arena *arena, tl_subject *subject, tl_measure known)
{
    if (!isnan(known.value) && !TL_FIND(&subject->measures, known.name))
        TL_APPEND(arena, &subject->measures, known);
}

static tl_measure from_figure(const tl_run *run, const tl_figure *figure)
{
    tl_measure m = measure(run, figure->name, NULL, figure->value);
    m.why = figure->why ? figure->why : m.why;
    m.steps = figure->steps;
    if (tl_figure_is(figure, TL_REPEATABLE) || tl_figure_is(figure, TL_UNSTEADY))
        m.nature = TL_EXACT;
    if (m.nature != TL_EXACT || !isnan(figure->low)) {
        m.low = figure->low;
        m.high = figure->high;
    }
    if (m.nature != TL_EXACT)
        m.samples = figure->samples;
    return m;
}

static tl_subject from_benchmark(tl_arena *arena, const tl_run *run, const tl_run_benchmark *benchmark)
{
    tl_subject subject = {benchmark->name, "benchmark", .benchmark = benchmark};
    TL_EACH(figure, &benchmark->per_step)
        TL_APPEND(arena, &subject.measures, from_figure(run, figure));
    size_t compared = subject.measures.count;
    if (benchmark->latency) {
        add_known(arena, &subject, measure(run, "p50", "ns", benchmark->latency->p50));
        add_known(arena, &subject, measure(run, "p90", "ns", benchmark->latency->p90));
        add_known(arena, &subject, measure(run, "p99", "ns", benchmark->latency->p99));
        compared = subject.measures.count;
        add_known(arena, &subject, measure(run, "max", "ns", benchmark->latency->max));
    }
    add_known(arena, &subject, measure(run, "bytes-per-second", "bytes", benchmark->bytes_per_second));
    add_known(arena, &subject, measure(run, "items-per-second", "count", benchmark->items_per_second));
    for (; compared < subject.measures.count; compared++)
        subject.measures.items[compared].only_for_budgets = true;
    return subject;
}

static tl_subject from_span(tl_arena *arena, const tl_run *run, const tl_run_span *span)
{
    tl_subject subject = {span->name, "span", .span = span};
    TL_EACH(metric, &span->metrics) {
        bool adds_up = !metric->peak && !metric->numerator;
        tl_measure m = measure(run, metric->name, NULL,
                               adds_up && span->calls > 0 ? metric->total / span->calls : metric->total);
        m.why = metric->missing ? metric->missing : m.why;
        m.nature = span->estimated ? TL_DRIFTS : m.nature;
        TL_APPEND(arena, &subject.measures, m);
    }
    add_known(arena, &subject, measure(run, "calls", "count", span->calls));
    return subject;
}

static tl_subject from_totals(tl_arena *arena, const tl_run *run)
{
    tl_subject subject = {TL_WHOLE_PROGRAM, .kind = "program"};
    const tl_run_heap *heap = run->stacks.heap;
    if (heap && !heap->missing) {
        add_known(arena, &subject, measure(run, "allocs", "count", heap->allocs));
        add_known(arena, &subject, measure(run, "alloc-bytes", "bytes", heap->bytes));
        if (heap->one_in == 1)
            add_known(arena, &subject, measure(run, "peak-bytes", "bytes", heap->peak_bytes));
    }
    TL_EACH(total, &run->totals) {
        const tl_run_metric *metric = TL_FIND(&run->metrics, total->name);
        tl_measure m = measure(run, total->name, NULL, total->value);
        if (metric && metric->low <= metric->high) {
            m.low = metric->low;
            m.high = metric->high;
        }
        if (!TL_FIND(&subject.measures, m.name))
            TL_APPEND(arena, &subject.measures, m);
    }
    return subject;
}

static int by_name(const void *a, const void *b)
{
    const tl_subject *left = *(const tl_subject *const *)a, *right = *(const tl_subject *const *)b;
    int order = strcmp(left->name, right->name);
    return order ? order : strcmp(left->kind, right->kind);
}

tl_subjects tl_subjects_of(tl_arena *arena, const tl_run *run)
{
    tl_subjects subjects = {.run = run};
    tl_subject whole = from_totals(arena, run);
    if (whole.measures.count)
        TL_APPEND(arena, &subjects.all, whole);
    TL_EACH(benchmark, &run->benchmarks)
        TL_APPEND(arena, &subjects.all, from_benchmark(arena, run, benchmark));
    tl_span_merger flat = {.arena = arena, .flat = true};
    tl_merger_add(&flat, &run->profile.spans);
    tl_spans_settle(&flat.spans);
    TL_EACH(span, &flat.spans)
        TL_APPEND(arena, &subjects.all, from_span(arena, run, span));
    subjects.by_name = tl_arena_alloc(arena, subjects.all.count, sizeof(void *));
    subjects.all.count = subjects.by_name ? subjects.all.count : 0;
    for (size_t i = 0; i < subjects.all.count; i++)
        subjects.by_name[i] = &subjects.all.items[i];
    if (subjects.all.count)
        qsort(subjects.by_name, subjects.all.count, sizeof(void *), by_name);
    return subjects;
}

const tl_subject *tl_subjects_find(const tl_subjects *subjects, const char *kind, const char *name)
{
    const tl_subject *key = &(tl_subject){name, .kind = kind};
    const tl_subject **found =
        subjects->all.count ? bsearch(&key, subjects->by_name, subjects->all.count, sizeof(void *), by_name)
                            : NULL;
    return found ? *found : NULL;
}

static double span_statistic(const tl_span_metric *metric, const char *name)
{
    double percent;
    if (strcasecmp(name, "total") == 0 || strcasecmp(name, "self") == 0)
        return (name[0] | 0x20) == 't' ? metric->total : metric->self;
    if (metric->spread.count && (strcasecmp(name, "min") == 0 || strcasecmp(name, "max") == 0))
        return (name[1] | 0x20) == 'i' ? metric->spread.min : metric->spread.max;
    if ((name[0] | 0x20) == 'p' && tl_parse_real(name + 1, &percent) && percent > 0 && percent <= 100)
        return tl_span_quantile(metric, percent / 100);
    return NAN;
}

tl_measure tl_subject_measure(const tl_subjects *subjects, const tl_subject *subject,
                              const char *name)
{
    TL_EACH(known, &subject->measures)
        if (strcasecmp(known->name, name) == 0)
            return *known;
    for (size_t i = 0; subject->span && i < subject->span->metrics.count; i++) {
        const tl_span_metric *metric = &subject->span->metrics.items[i];
        size_t length = strlen(metric->name);
        bool is_named = strncasecmp(name, metric->name, length) == 0 && name[length] == '.';
        double value = is_named                        ? span_statistic(metric, name + length + 1)
                       : !strcmp(metric->name, "time") ? span_statistic(metric, name)
                                                       : NAN;
        if (!isnan(value))
            return measure(subjects->run, name, tl_run_unit(subjects->run, metric->name), value);
    }
    return (tl_measure){.value = NAN};
}
