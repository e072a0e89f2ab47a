#include "command/compare/subject.h"

#include "core/base/format.h"
#include "core/base/strings.h"
#include "core/run/merge/spans.h"
#include "core/view/report.h"
#include <math.h>
#include <strings.h>

/* The bounds of a percentile or a mean lie this far from it, so that 1 in 1,000 is outside. */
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

enum { ONLY_IF_NAMED = 1 << 0, NO_DIRECTION = 1 << 1 };

static void add_known(tl_arena *arena, tl_subject *subject, tl_measure known, unsigned flags)
{
    known.only_if_named = flags & ONLY_IF_NAMED;
    known.has_no_direction = flags & NO_DIRECTION;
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
    double count = percent > 0 && histogram ? (double)tl_histogram_count(histogram) : 0,
           share = percent / 100;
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
    speed.is_speed = true;
    add_known(arena, subject, speed, ONLY_IF_NAMED);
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
                      step_statistic(run, benchmark->latency, usual_percentiles[i]), 0);
        add_known(arena, &subject, measure(run, "max", "ns", benchmark->latency->max),
                  ONLY_IF_NAMED);
    }
    add_speed(arena, &subject,
              measure(run, "bytes-per-second", "bytes", benchmark->bytes_per_second));
    add_speed(arena, &subject,
              measure(run, "items-per-second", "count", benchmark->items_per_second));
    return subject;
}

static const tl_section_entry *entry_of(const tl_subject *subject, const char *metric)
{
    return tl_entry_of(subject->section, metric, subject->row);
}

static double value_of(const tl_subject *subject, const char *metric)
{
    return tl_entry_get(entry_of(subject, metric), TL_STAT_VALUE);
}

static bool has_spread(const tl_subject *subject, const char *metric)
{
    return !isnan(tl_entry_get(entry_of(subject, metric), TL_STAT_MAX));
}

/* A metric's total, self, min, max or pNN, as a measure called `name`. It is NaN if there is no
 * such statistic. */
static tl_measure statistic_of(const tl_subject *subject, const char *metric, const char *statistic,
                               const char *name)
{
    static const char *const names[TL_STATISTICS] = {[TL_STAT_VALUE] = "total",
                                                     [TL_STAT_SELF] = "self",
                                                     [TL_STAT_MIN] = "min",
                                                     [TL_STAT_MAX] = "max"};
    /* Where there were no waits at all, none was longer than 0. */
    const tl_section_entry no_waits = {.known = UINT16_MAX ^ TL_BIT(TL_STAT_SELF),
                                       .histogram = &(tl_histogram){&(tl_bucket){0, 1}, 1, 1}};
    const tl_section_entry *entry =
        subject->span || has_spread(subject, metric) ? entry_of(subject, metric) : &no_waits;
    double percent = tl_percentile_named(statistic);
    double value = percent > 0 ? tl_entry_percentile(entry, percent / 100) : NAN;
    for (tl_statistic s = 0; s < TL_STATISTICS; s++)
        if (names[s] && strcasecmp(statistic, names[s]) == 0)
            value = tl_entry_get(entry, s);
    const tl_run *run = subject->section->run;
    tl_measure m = measure(run, name, subject->span ? tl_run_unit(run, metric) : "ns", value);
    return bounded_percentile(m, percent, entry->histogram, 1);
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

static void add_span_measures(tl_arena *arena, tl_subject *subject)
{
    const tl_run *run = subject->section->run;
    const tl_run_span *span = subject->span = subject->section->rows[subject->row].source;
    TL_EACH(metric, &span->metrics) {
        double cost = span->calls > 0 ? tl_span_per_call(span, metric->name) : metric->total;
        tl_measure m = measure(run, metric->name, NULL, cost);
        m.why = metric->missing ? metric->missing : m.why;
        m.repeats = span->estimated ? TL_REPEATS_LOOSELY : m.repeats;
        bound_users_count(run, metric, &m);
        TL_APPEND(arena, &subject->measures, m);
        TL_APPEND(arena, &subject->with_statistics, metric->name);
    }
    bool has_histogram = entry_of(subject, TL_METRIC_TIME)->histogram;
    for (size_t i = 0; has_histogram && i < TL_COUNT(usual_percentiles); i++)
        add_known(arena, subject,
                  statistic_of(subject, TL_METRIC_TIME, usual_percentiles[i], usual_percentiles[i]),
                  0);
    /* More calls may be waste, or more requests served in the same time. */
    add_known(arena, subject, measure(run, "calls", "count", span->calls), NO_DIRECTION);
}

/* The figures of tasks, queues and locks depend on how threads interleave, so none is exact. */
static tl_measure loose(const char *name, const char *unit, double value)
{
    return (tl_measure){name, unit, TL_REPEATS_LOOSELY, value, .low = value, .high = value};
}

static void add_count(tl_arena *arena, tl_subject *subject, const char *metric, unsigned flags)
{
    add_known(arena, subject, loose(metric, "count", value_of(subject, metric)), flags);
}

/* A time is shared among `count` things, so that one which seldom happens weighs little. */
static void add_time(tl_arena *arena, tl_subject *subject, const char *metric, double count)
{
    double timed = count - entry_of(subject, metric)->uncounted;
    add_known(arena, subject,
              loose(metric, "ns", timed > 0 ? value_of(subject, metric) / timed : NAN), 0);
    TL_APPEND(arena, &subject->with_statistics, metric);
}

static void add_task_measures(tl_arena *arena, tl_subject *subject)
{
    double ended = value_of(subject, "done") + value_of(subject, "cancelled");
    subject->untimed = ended > 0 ? NULL : "no such task has ended";
    add_time(arena, subject, "latency", ended);
    add_time(arena, subject, "running", ended);
    add_time(arena, subject, "waiting", ended);
    for (size_t i = 0;
         ended > 0 && has_spread(subject, "latency") && i < TL_COUNT(usual_percentiles); i++) {
        const char *name = tl_arena_format(arena, "latency.%s", usual_percentiles[i]);
        add_known(arena, subject, statistic_of(subject, "latency", usual_percentiles[i], name), 0);
    }
    add_count(arena, subject, "resumes", 0);
    add_count(arena, subject, "cancelled", 0);
    add_count(arena, subject, "open", 0);
}

static void add_queue_measures(tl_arena *arena, tl_subject *subject)
{
    double items = value_of(subject, value_of(subject, "received") > 0 ? "received" : "sent");
    add_time(arena, subject, "blocked", items);
    if (has_spread(subject, "wait"))
        add_time(arena, subject, "wait", items);
    add_count(arena, subject, "dropped", 0);
    add_count(arena, subject, "depth", 0);
    add_count(arena, subject, "max-depth", 0);
    add_count(arena, subject, "sent", ONLY_IF_NAMED);
    add_count(arena, subject, "received", ONLY_IF_NAMED);
    /* A report leaves out bytes that are 0. */
    add_known(arena, subject, loose("bytes", "bytes", fmax(value_of(subject, "bytes"), 0)),
              ONLY_IF_NAMED);
    add_count(arena, subject, "rate", ONLY_IF_NAMED);
}

static void add_lock_measures(tl_arena *arena, tl_subject *subject)
{
    add_time(arena, subject, "wait", value_of(subject, "acquired"));
    if (entry_of(subject, "hold")->present)
        add_time(arena, subject, "hold", value_of(subject, "acquired"));
    add_count(arena, subject, "acquired", NO_DIRECTION);
    add_count(arena, subject, "contended", 0);
}

/* The sections of a report whose rows are subjects. */
static const struct {
    const char *name;
    void (*add_measures)(tl_arena *arena, tl_subject *subject);
} row_kinds[] = {{"span", add_span_measures},
                 {"task", add_task_measures},
                 {"queue", add_queue_measures},
                 {"lock", add_lock_measures}};

static void add_rows(tl_arena *arena, tl_subjects *subjects, const tl_section *section)
{
    for (size_t i = 0; i < TL_COUNT(row_kinds); i++) {
        for (size_t row = 0;
             row < section->count && !strcmp(section->kind->name, row_kinds[i].name); row++) {
            tl_subject subject = {section->rows[row].name, row_kinds[i].name, .section = section,
                                  .row = row};
            row_kinds[i].add_measures(arena, &subject);
            TL_APPEND(arena, &subjects->all, subject);
        }
    }
}

static tl_subject from_totals(tl_arena *arena, const tl_run *run)
{
    tl_subject subject = {TL_WHOLE_PROGRAM, .kind = "program"};
    const tl_run_heap *heap = run->stacks.heap;
    if (heap && !heap->missing) {
        add_known(arena, &subject, measure(run, TL_METRIC_ALLOCS, "count", heap->allocs), 0);
        add_known(arena, &subject, measure(run, TL_METRIC_ALLOC_BYTES, "bytes", heap->bytes), 0);
    }
    if (heap && !heap->missing && heap->one_in == 1) {
        add_known(arena, &subject, measure(run, TL_METRIC_PEAK_BYTES, "bytes", heap->peak_bytes),
                  0);
        add_known(arena, &subject, measure(run, "leaked-bytes", "bytes", heap->leaked_bytes),
                  ONLY_IF_NAMED);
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

static uint64_t key_of(const char *kind)
{
    return tl_hash_bytes(0, kind, strlen(kind));
}

tl_subjects tl_subjects_of(tl_arena *arena, const tl_run *run)
{
    static const tl_view by_name = {.flat = true};
    tl_subjects subjects = {run, .index.arena = arena};
    tl_subject whole = from_totals(arena, run);
    if (whole.measures.count)
        TL_APPEND(arena, &subjects.all, whole);
    TL_EACH(benchmark, &run->benchmarks)
        TL_APPEND(arena, &subjects.all, from_benchmark(arena, run, benchmark));
    tl_report report = {arena, run, .view = &by_name};
    tl_report_add_spans(&report);
    tl_report_add_flow(&report);
    TL_EACH(section, &report.sections)
        add_rows(arena, &subjects, section);
    TL_EACH(subject, &subjects.all) {
        const tl_subject **place =
            TL_INDEXED(&subjects.index, &subjects.indexed, subject->name, key_of(subject->kind));
        if (place)
            *place = subject;
    }
    return subjects;
}

const tl_subject *tl_subjects_find(const tl_subjects *subjects, const char *kind, const char *name)
{
    const tl_subject *const *found =
        TL_LOOKUP(&subjects->index, &subjects->indexed, name, key_of(kind));
    return found ? *found : NULL;
}

/* What follows "METRIC." in a name, or NULL. */
static const char *statistic_in(const char *name, const char *metric)
{
    size_t length = strlen(metric);
    return strncasecmp(name, metric, length) == 0 && name[length] == '.' ? name + length + 1 : NULL;
}

tl_measure tl_subject_own_measure(const tl_run *run, const tl_subject *subject, const char *name)
{
    tl_measure found = {.value = NAN};
    TL_EACH(known, &subject->measures)
        if (strcasecmp(known->name, name) == 0)
            return *known;
    if (subject->benchmark && subject->benchmark->latency)
        found = step_statistic(run, subject->benchmark->latency, name);
    for (size_t i = 0; isnan(found.value) && i < subject->with_statistics.count; i++) {
        const char *metric = subject->with_statistics.items[i],
                   *statistic = statistic_in(name, metric);
        if (statistic || strcmp(metric, TL_METRIC_TIME) == 0)
            found = statistic_of(subject, metric, statistic ? statistic : name, name);
        if (subject->untimed && (!isnan(found.value) || strcasecmp(name, metric) == 0))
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
    tl_measure found = tl_subject_own_measure(subjects->run, subject, name);
    for (size_t i = 0; !found.name && !subject->benchmark && i < TL_COUNT(row_kinds); i++) {
        const tl_subject *namesake = tl_subjects_find(subjects, row_kinds[i].name, subject->name);
        found = namesake ? tl_subject_own_measure(subjects->run, namesake, name) : found;
    }
    return found;
}
