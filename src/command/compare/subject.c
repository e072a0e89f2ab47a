#include "command/compare/subject.h"

#include "core/base/format.h"
#include "core/run/merge/spans.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* How many standard errors the bounds of a percentile or a mean lie from it: 1 in 1,000 is outside.
 */
#define STANDARD_ERRORS 3.3

#define NS_IN_A_PICOSECOND 0.001

/* How a run says that a metric was read by a function of the program. */
#define USERS_SOURCE "callback"

static const char *const usual_percentiles[] = {"p50", "p90", "p99"};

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

/* The true percentile lies between two ranks that the binomial law gives. Where the upper rank is
 * beyond the values seen, there is no bound. `scale` turns the histogram's unit into the figure's.
 */
static tl_measure bounded_percentile(tl_measure m, double percent, const tl_histogram *histogram,
                                     double scale)
{
    double count = (double)tl_histogram_count(histogram), share = percent / 100;
    m.percentile = percent;
    if (!(count > 0))
        return m;
    double reach = STANDARD_ERRORS * sqrt(share * (1 - share) / count) + 1 / count;
    m.low =
        share > reach ? fmin(tl_histogram_quantile(histogram, share - reach) * scale, m.value) : 0;
    m.high = share + reach < 1
                 ? fmax(tl_histogram_quantile(histogram, share + reach) * scale, m.value)
                 : INFINITY;
    return m;
}

double tl_percentile_named(const char *name)
{
    double percent;
    bool is_one = (name[0] == 'p' || name[0] == 'P') && tl_parse_real(name + 1, &percent);
    return is_one && percent > 0 && percent <= 100 ? percent : 0;
}

static tl_measure step_statistic(const tl_run *run, const tl_latency *latency, const char *name)
{
    const tl_span_metric like = {.spread = {1, .max = latency->max / NS_IN_A_PICOSECOND},
                                 .p50 = latency->p50 / NS_IN_A_PICOSECOND,
                                 .p90 = latency->p90 / NS_IN_A_PICOSECOND,
                                 .p99 = latency->p99 / NS_IN_A_PICOSECOND,
                                 .histogram = latency->histogram};
    double percent = tl_percentile_named(name);
    double value = percent > 0 ? tl_span_quantile(&like, percent / 100) * NS_IN_A_PICOSECOND : NAN;
    return bounded_percentile(measure(run, name, "ns", value), percent, &latency->histogram,
                              NS_IN_A_PICOSECOND);
}

/* Each worker's speed follows from its time. */
static void add_speed(tl_arena *arena, tl_subject *subject, tl_measure speed)
{
    const tl_figure *time = TL_FIND(&subject->benchmark->per_step, TL_METRIC_TIME);
    for (size_t i = 0; time && i < time->samples.count; i++)
        TL_APPEND(arena, &speed.samples, speed.value * time->value / time->samples.items[i]);
    speed.is_speed = speed.only_if_named = true;
    add_known(arena, subject, speed);
}

static tl_subject from_benchmark(tl_arena *arena, const tl_run *run,
                                 const tl_run_benchmark *benchmark)
{
    tl_subject subject = {benchmark->name, "benchmark", .benchmark = benchmark};
    TL_EACH(figure, &benchmark->per_step)
        TL_APPEND(arena, &subject.measures, from_figure(run, figure));
    if (benchmark->latency) {
        for (size_t i = 0; i < TL_COUNT(usual_percentiles); i++)
            add_known(arena, &subject,
                      step_statistic(run, benchmark->latency, usual_percentiles[i]));
        tl_measure slowest = measure(run, "max", "ns", benchmark->latency->max);
        slowest.only_if_named = true;
        add_known(arena, &subject, slowest);
    }
    add_speed(arena, &subject,
              measure(run, "bytes-per-second", "bytes", benchmark->bytes_per_second));
    add_speed(arena, &subject,
              measure(run, "items-per-second", "count", benchmark->items_per_second));
    return subject;
}

/* METRIC.total and the like, without the metric. The value is NaN if there is no such statistic. */
static tl_measure span_statistic(const tl_run *run, const tl_span_metric *metric, const char *unit,
                                 const char *name, const char *statistic)
{
    tl_measure m = measure(run, name, unit, NAN);
    double percent = tl_percentile_named(statistic);
    if (strcasecmp(statistic, "total") == 0)
        m.value = metric->total;
    else if (strcasecmp(statistic, "self") == 0)
        m.value = metric->self;
    else if (metric->spread.count && strcasecmp(statistic, "min") == 0)
        m.value = metric->spread.min;
    else if (metric->spread.count && strcasecmp(statistic, "max") == 0)
        m.value = metric->spread.max;
    else if (percent > 0)
        m.value = tl_span_quantile(metric, percent / 100);
    m.low = m.high = m.value;
    return percent > 0 ? bounded_percentile(m, percent, &metric->histogram, 1) : m;
}

/* Where there were no waits at all, none was longer than 0. */
static tl_measure time_statistic(const tl_run *run, const tl_durations *durations, const char *name,
                                 const char *statistic)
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
    return span_statistic(run, &metric, "ns", name, statistic);
}

/* A program's own count does not follow the machine's speed, as a time does. What may differ by
 * chance is which calls it saw. */
static void bound_users_count(const tl_run *run, const tl_span_metric *metric, tl_measure *m)
{
    tl_traits traits = tl_run_traits(run, metric->name);
    const tl_run_metric *described = TL_FIND(&run->metrics, metric->name);
    bool is_users = described && described->source && !strcmp(described->source, USERS_SOURCE);
    if (!is_users || m->repeats != TL_REPEATS_LOOSELY || strcmp(traits.unit, "ns") == 0 ||
        !metric->spread.count || !tl_adds_up(&traits))
        return;
    double error = STANDARD_ERRORS * metric->spread.stddev / sqrt((double)metric->spread.count);
    m->repeats = TL_REPEATS_CLOSELY;
    m->low = fmax(m->value - error, 0);
    m->high = m->value + error;
}

static tl_subject from_span(tl_arena *arena, const tl_run *run, const tl_run_span *span)
{
    tl_subject subject = {span->name, "span", .span = span};
    TL_EACH(metric, &span->metrics) {
        double cost = span->calls > 0 ? tl_span_per_call(span, metric->name) : metric->total;
        tl_measure m = measure(run, metric->name, NULL, cost);
        m.why = metric->missing ? metric->missing : m.why;
        m.repeats = span->estimated ? TL_REPEATS_LOOSELY : m.repeats;
        bound_users_count(run, metric, &m);
        TL_APPEND(arena, &subject.measures, m);
    }
    const tl_span_metric *time = TL_FIND(&span->metrics, TL_METRIC_TIME);
    for (size_t i = 0; time && time->histogram.count && i < TL_COUNT(usual_percentiles); i++)
        add_known(arena, &subject,
                  span_statistic(run, time, "ns", usual_percentiles[i], usual_percentiles[i]));
    /* More calls may be waste, or more requests served in the same time. */
    tl_measure calls = measure(run, "calls", "count", span->calls);
    calls.has_no_direction = true;
    add_known(arena, &subject, calls);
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

static tl_subject from_task(tl_arena *arena, const tl_run *run, const tl_run_task *task)
{
    tl_subject subject = {task->name, "task",
                          .timed = {{"latency", task->latency},
                                    {"running", task->running},
                                    {"waiting", task->waiting}}};
    subject.untimed = task->done + task->cancelled ? NULL : "no such task has ended";
    add_times(arena, &subject, task->done + task->cancelled);
    for (size_t i = 0; task->latency && !subject.untimed && i < TL_COUNT(usual_percentiles); i++)
        add_known(arena, &subject,
                  time_statistic(run, task->latency,
                                 tl_arena_format(arena, "latency.%s", usual_percentiles[i]),
                                 usual_percentiles[i]));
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
        subject.measures.items[compared].only_if_named = true;
    return subject;
}

static tl_subject from_lock(tl_arena *arena, const tl_run_lock *lock)
{
    tl_subject subject = {
        lock->name, "lock",
        .timed = {{"wait", lock->wait}, {lock->hold ? "hold" : NULL, lock->hold}}};
    add_times(arena, &subject, lock->acquired);
    add_count(arena, &subject, "acquired", lock->acquired);
    tl_measure *acquired = TL_FIND(&subject.measures, "acquired");
    if (acquired)
        acquired->has_no_direction = true;
    add_count(arena, &subject, "contended", lock->contended);
    return subject;
}

static void add_flow(tl_arena *arena, tl_subjects *subjects, const tl_run_flow *flow)
{
    TL_EACH(task, &flow->tasks)
        TL_APPEND(arena, &subjects->all, from_task(arena, subjects->run, task));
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
            leaked.only_if_named = true;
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

/* What follows "METRIC." in a name, or NULL. */
static const char *statistic_in(const char *name, const char *metric)
{
    size_t length = strlen(metric);
    return strncasecmp(name, metric, length) == 0 && name[length] == '.' ? name + length + 1 : NULL;
}

tl_measure tl_subject_own_measure(const tl_subjects *subjects, const tl_subject *subject,
                                  const char *name)
{
    const tl_run *run = subjects->run;
    tl_measure found = {.value = NAN};
    TL_EACH(known, &subject->measures)
        if (strcasecmp(known->name, name) == 0)
            return *known;
    if (subject->benchmark && subject->benchmark->latency)
        found = step_statistic(run, subject->benchmark->latency, name);
    for (size_t i = 0; subject->span && isnan(found.value) && i < subject->span->metrics.count;
         i++) {
        const tl_span_metric *metric = &subject->span->metrics.items[i];
        const char *statistic = statistic_in(name, metric->name);
        if (statistic || strcmp(metric->name, TL_METRIC_TIME) == 0)
            found = span_statistic(run, metric, tl_run_unit(run, metric->name), name,
                                   statistic ? statistic : name);
    }
    for (size_t i = 0; isnan(found.value) && i < TL_COUNT(subject->timed) && subject->timed[i].name;
         i++) {
        const char *statistic = statistic_in(name, subject->timed[i].name);
        if (statistic)
            found = time_statistic(run, subject->timed[i].durations, name, statistic);
        if (subject->untimed &&
            (!isnan(found.value) || strcasecmp(name, subject->timed[i].name) == 0))
            return (tl_measure){name, "ns", .value = NAN, .why = subject->untimed};
    }
    found.name = isnan(found.value) ? NULL : found.name;
    return found;
}

/* A task is a span too, and a queue may have a lock of its name. A rule is for whichever has the
 * measure. */
tl_measure tl_subject_measure(const tl_subjects *subjects, const tl_subject *subject,
                              const char *name)
{
    static const char *const kinds[] = {"span", "task", "queue", "lock"};
    tl_measure found = tl_subject_own_measure(subjects, subject, name);
    for (size_t i = 0; !found.name && !subject->benchmark && i < TL_COUNT(kinds); i++) {
        const tl_subject *namesake = tl_subjects_find(subjects, kinds[i], subject->name);
        found = namesake ? tl_subject_own_measure(subjects, namesake, name) : found;
    }
    return found;
}
