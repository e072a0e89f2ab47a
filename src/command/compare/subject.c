#include "command/compare/subject.h"

#include "core/base/format.h"
#include "core/run/merge/spans.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static tl_measure measure(const tl_run *run, const char *name, const char *unit, double value)
{
    const tl_run_metric *metric = TL_FIND(&run->metrics, name);
    tl_traits traits = tl_metric_traits(name, metric);
    return (tl_measure){.name = name,
                        .unit = unit ? unit : traits.unit,
                        .repeats = traits.repeats,
                        .value = value,
                        .low = value,
                        .high = value,
                        .why = metric ? metric->missing : NULL};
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
        m.repeats = TL_REPEATS_EXACTLY;
    if (m.repeats != TL_REPEATS_EXACTLY || !isnan(figure->low)) {
        m.low = figure->low;
        m.high = figure->high;
    }
    if (m.repeats != TL_REPEATS_EXACTLY)
        m.samples = figure->samples;
    return m;
}

static tl_subject from_benchmark(tl_arena *arena, const tl_run *run,
                                 const tl_run_benchmark *benchmark)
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
    add_known(arena, &subject,
              measure(run, "bytes-per-second", "bytes", benchmark->bytes_per_second));
    add_known(arena, &subject,
              measure(run, "items-per-second", "count", benchmark->items_per_second));
    for (; compared < subject.measures.count; compared++)
        subject.measures.items[compared].only_for_budgets = true;
    return subject;
}

static tl_subject from_span(tl_arena *arena, const tl_run *run, const tl_run_span *span)
{
    tl_subject subject = {span->name, "span", .span = span};
    TL_EACH(metric, &span->metrics) {
        double cost = span->calls > 0 ? tl_span_per_call(span, metric->name) : metric->total;
        tl_measure m = measure(run, metric->name, NULL, cost);
        m.why = metric->missing ? metric->missing : m.why;
        m.repeats = span->estimated ? TL_REPEATS_LOOSELY : m.repeats;
        TL_APPEND(arena, &subject.measures, m);
    }
    add_known(arena, &subject, measure(run, "calls", "count", span->calls));
    return subject;
}

/* Counts that depend on how threads happen to interleave are not exact. */
static void add_count(tl_arena *arena, tl_subject *subject, const char *name, uint64_t count)
{
    double value = (double)count;
    add_known(arena, subject,
              (tl_measure){name, "count", TL_REPEATS_LOOSELY, value, .low = value, .high = value});
}

/* Each time is shared among `count` things, so that one which seldom happens weighs little. */
static void add_times(tl_arena *arena, tl_subject *subject, uint64_t count)
{
    for (size_t i = 0; count && i < TL_COUNT(subject->timed) && subject->timed[i].name; i++) {
        const tl_durations *durations = subject->timed[i].durations;
        double timed = (double)count - (durations ? (double)durations->uncounted : 0);
        double mean = timed > 0 ? tl_durations_total(durations) / timed : NAN;
        add_known(arena, subject,
                  (tl_measure){subject->timed[i].name, "ns", TL_REPEATS_LOOSELY, mean, .low = mean,
                               .high = mean});
    }
}

static tl_subject from_task(tl_arena *arena, const tl_run_task *task)
{
    tl_subject subject = {task->name, "task",
                          .timed = {{"latency", task->latency},
                                    {"running", task->running},
                                    {"waiting", task->waiting}}};
    subject.untimed = task->done + task->cancelled ? NULL : "no such task has ended";
    add_times(arena, &subject, task->done + task->cancelled);
    add_count(arena, &subject, "resumes", task->resumes);
    add_count(arena, &subject, "cancelled", task->cancelled);
    add_count(arena, &subject, "open", task->open);
    return subject;
}

static tl_subject from_queue(tl_arena *arena, const tl_run_queue *queue)
{
    tl_subject subject = {
        queue->name, "queue",
        .timed = {{"blocked", queue->blocked}, {queue->wait ? "wait" : NULL, queue->wait}}};
    add_times(arena, &subject, queue->received ? queue->received : queue->sent);
    add_count(arena, &subject, "dropped", queue->dropped);
    if (!queue->stream) {
        add_count(arena, &subject, "depth", queue->depth);
        add_count(arena, &subject, "max-depth", queue->max_depth);
    }
    size_t compared = subject.measures.count;
    add_count(arena, &subject, "sent", queue->sent);
    add_count(arena, &subject, "received", queue->received);
    add_known(arena, &subject, measure(&(tl_run){0}, "bytes", "bytes", (double)queue->bytes));
    add_known(arena, &subject,
              (tl_measure){"rate", "count", TL_REPEATS_LOOSELY, queue->rate, .low = queue->rate,
                           .high = queue->rate});
    for (; compared < subject.measures.count; compared++)
        subject.measures.items[compared].only_for_budgets = true;
    return subject;
}

static tl_subject from_lock(tl_arena *arena, const tl_run_lock *lock)
{
    tl_subject subject = {
        lock->name, "lock",
        .timed = {{"wait", lock->wait}, {lock->hold ? "hold" : NULL, lock->hold}}};
    add_times(arena, &subject, lock->acquired);
    add_count(arena, &subject, "acquired", lock->acquired);
    add_count(arena, &subject, "contended", lock->contended);
    return subject;
}

static void add_flow(tl_arena *arena, tl_subjects *subjects, const tl_run_flow *flow)
{
    TL_EACH(task, &flow->tasks)
        TL_APPEND(arena, &subjects->all, from_task(arena, task));
    TL_EACH(queue, &flow->queues)
        TL_APPEND(arena, &subjects->all, from_queue(arena, queue));
    TL_EACH(lock, &flow->locks)
        TL_APPEND(arena, &subjects->all, from_lock(arena, lock));
}

static tl_subject from_totals(tl_arena *arena, const tl_run *run)
{
    tl_subject subject = {TL_WHOLE_PROGRAM, .kind = "program"};
    const tl_run_heap *heap = run->stacks.heap;
    if (heap && !heap->missing) {
        add_known(arena, &subject, measure(run, "allocs", "count", heap->allocs));
        add_known(arena, &subject, measure(run, "alloc-bytes", "bytes", heap->bytes));
        if (heap->one_in == 1) {
            add_known(arena, &subject, measure(run, "peak-bytes", "bytes", heap->peak_bytes));
            tl_measure leaked = measure(run, "leaked-bytes", "bytes", heap->leaked_bytes);
            leaked.only_for_budgets = true;
            add_known(arena, &subject, leaked);
        }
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
    add_flow(arena, &subjects, &run->profile.flow);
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
        subjects->all.count
            ? bsearch(&key, subjects->by_name, subjects->all.count, sizeof(void *), by_name)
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
    if ((name[0] | 0x20) == 'p' && tl_parse_real(name + 1, &percent) && percent > 0 &&
        percent <= 100)
        return tl_span_quantile(metric, percent / 100);
    return NAN;
}

/* Where there were no waits at all, none was longer than 0. */
static double time_statistic(const tl_durations *durations, const char *name)
{
    tl_span_metric metric = {
        .self = NAN, .spread = {.count = 1}, .histogram = {&(tl_bucket){0, 1}, 1, 1}};
    if (durations && durations->spread.count)
        metric = (tl_span_metric){.total = durations->total,
                                  .self = NAN,
                                  .spread = durations->spread,
                                  .p50 = durations->p50,
                                  .p90 = durations->p90,
                                  .p99 = durations->p99,
                                  .histogram = durations->histogram};
    return span_statistic(&metric, name);
}

static tl_measure own_measure(const tl_subjects *subjects, const tl_subject *subject,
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
    for (size_t i = 0; i < TL_COUNT(subject->timed) && subject->timed[i].name; i++) {
        size_t length = strlen(subject->timed[i].name);
        bool is_named =
            strncasecmp(name, subject->timed[i].name, length) == 0 && name[length] == '.';
        double value =
            is_named ? time_statistic(subject->timed[i].durations, name + length + 1) : NAN;
        if (subject->untimed && (!isnan(value) || strcasecmp(name, subject->timed[i].name) == 0))
            return (tl_measure){name, "ns", .value = NAN, .why = subject->untimed};
        if (!isnan(value))
            return measure(subjects->run, name, "ns", value);
    }
    return (tl_measure){.value = NAN};
}

/* A task is a span too, and a queue may have a lock of its name. A rule is for whichever has the
 * measure. */
tl_measure tl_subject_measure(const tl_subjects *subjects, const tl_subject *subject,
                              const char *name)
{
    static const char *const kinds[] = {"span", "task", "queue", "lock"};
    tl_measure found = own_measure(subjects, subject, name);
    for (size_t i = 0; !found.name && !subject->benchmark && i < TL_COUNT(kinds); i++) {
        const tl_subject *namesake = tl_subjects_find(subjects, kinds[i], subject->name);
        found = namesake ? own_measure(subjects, namesake, name) : found;
    }
    return found;
}
