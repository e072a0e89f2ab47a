/* Finds steps, drift and breaks.
 *
 * A figure that repeats needs no statistics: it has a step wherever it moves by more than its
 * margin from one commit to the next. Any other figure can only raise a question, and has a step
 * only where a stored comparison by ab says so. */
#include "command/history/history.h"

#include "command/compare/likeness.h"
#include "core/base/sort.h"
#include "core/base/strings.h"
#include "core/stats/sample.h"
#include <math.h>

/* A varying figure is worth a question when its level moves by several times its usual change from
 * commit to commit. However noisy it is, a large move is. */
#define LEAST_SUSPECT 0.05
#define ALWAYS_SUSPECT 0.75
enum { TIMES_USUAL_CHANGE = 4, LEAST_CHANGES_FOR_NOISE = 5 };

/* A level is the median of a few commits, and of more in a noisy series: a machine that is slow at
 * one commit is often still slow at the next. */
#define NOISY_SUSPECT 0.15
enum { QUIET_WINDOW = 3, NOISY_WINDOW = 7 };

/* Changes that are each too small to be a step are a drift once they add up to this, or to twice
 * the margin if that is more. */
#define LEAST_DRIFT 0.02

/* One benchmark, while its points are gone through. */
typedef struct change_search {
    tl_commit_history *history;
    const tl_history_benchmark *benchmark;
    double *suspect; /* for each series: the least change in a varying figure that is looked into */
    unsigned *breaks; /* for each point: the figures that conditions part from those before */
    bool *stepped;    /* for each point */
} change_search;

double tl_history_change_size(const tl_history_change *change)
{
    return change->old != 0 ? (change->new - change->old) / fabs(change->old) : NAN;
}

const char *tl_history_change_verdict(const tl_history_change *change)
{
    return (change->new > change->old) != change->series->traits.higher_is_better ? TL_WORSE
                                                                                  : TL_BETTER;
}

size_t tl_history_change_gap(const tl_commit_history *history, const tl_history_change *change)
{
    const tl_history_point *points = history->points.items;
    return (size_t)(points[change->to].commit - points[change->from].commit) - 1;
}

size_t tl_history_unconfirmed(const tl_commit_history *history)
{
    size_t count = 0;
    TL_EACH(question, &history->questions)
        count += question->unconfirmed;
    return count;
}

/* A stored comparison of the benchmark between two points, by ab if there is one. */
static const tl_note_record *comparison_of(const change_search *search, size_t from, size_t to)
{
    const tl_history_point *points = search->history->points.items;
    const tl_note_record *best = NULL;
    TL_EACH(record, &points[to].records) {
        if (tl_compare_text(record->base, points[from].commit->id) != 0 ||
            strcmp(record->program, search->benchmark->program) != 0 ||
            !TL_FIND(&record->compared, search->benchmark->name))
            continue;
        if (!best || record->interleaved > best->interleaved ||
            (record->interleaved == best->interleaved &&
             tl_compare_text(record->date, best->date) >= 0))
            best = record;
    }
    return best;
}

static const tl_note_change *found_by(const tl_note_record *comparison,
                                      const tl_history_change *change)
{
    for (size_t i = 0; comparison && i < comparison->changes.count; i++) {
        const tl_note_change *found = &comparison->changes.items[i];
        if (!strcmp(found->name, change->benchmark->name) &&
            !strcmp(found->metric, change->series->traits.name))
            return found;
    }
    return NULL;
}

static void ask(const change_search *search, size_t from, size_t to, bool withholds)
{
    tl_commit_history *history = search->history;
    const char *program = search->benchmark->program, *name = search->benchmark->name;
    tl_history_question *question = NULL;
    TL_EACH(asked, &history->questions)
        if (asked->to == to && asked->from == from && !strcmp(asked->program, program))
            question = asked;
    if (!question && !(question = TL_PUSH(&history->arena, &history->questions)))
        return;
    question->program = program;
    question->from = from;
    question->to = to;
    question->unconfirmed += withholds;
    if (!question->names.count || question->names.items[question->names.count - 1] != name)
        TL_APPEND(&history->arena, &question->names, name);
}

static double least_suspect_change(const tl_history_series *series, size_t count, double *scratch)
{
    size_t changes = 0;
    for (size_t i = 1; series->traits.gates && i < count; i++)
        if (series->varies[i] && series->values[i] > 0 && series->values[i - 1] > 0)
            scratch[changes++] = fabs(series->values[i] / series->values[i - 1] - 1);
    double noise = changes >= LEAST_CHANGES_FOR_NOISE ? tl_median(scratch, changes) : 0;
    return fmax(series->traits.margin,
                fmin(fmax(TIMES_USUAL_CHANGE * noise, LEAST_SUSPECT), ALWAYS_SUSPECT));
}

/* The middle one of a few figures from `at` on, backwards or forwards. Of two middle ones it is the
 * lesser, since a disturbance only ever adds. */
static double level_from(const tl_history_series *series, size_t count, size_t at, size_t wanted,
                         bool forwards)
{
    double window[NOISY_WINDOW];
    size_t taken = 0;
    for (; at < count && taken < wanted; at = forwards ? at + 1 : at - 1)
        if (!isnan(series->values[at]))
            window[taken++] = series->values[at];
    tl_sort(window, taken);
    return taken ? window[(taken - 1) / 2] : NAN;
}

static bool rises_by(double old, double new, double fraction)
{
    return new - old > fabs(old) * fraction;
}

/* Whether a varying figure jumped between the two points, and stayed there. */
static bool is_suspect(const change_search *search, const tl_history_change *change)
{
    const tl_history_series *series = change->series;
    double least = search->suspect[series - search->benchmark->series.items];
    bool rose = rises_by(change->old, change->new, least);
    if (!rose && !rises_by(change->new, change->old, least))
        return false;
    size_t count = search->history->points.count;
    size_t window = least > NOISY_SUSPECT ? NOISY_WINDOW : QUIET_WINDOW;
    double before = level_from(series, count, change->from, window, false);
    double after = level_from(series, count, change->to, window, true);
    return rose ? rises_by(before, after, least) : rises_by(after, before, least);
}

static bool is_broken(const change_search *search, const tl_history_series *series, size_t at)
{
    return search->breaks[at] & (series->traits.simulated ? TL_BREAKS_SIMULATED : TL_BREAKS_COUNTS);
}

/* Whether only the code can have made a steady figure differ between two points. Steps may build up
 * state, so figures that were counted over different numbers of them must differ by more. */
static bool is_certain(const change_search *search, const tl_history_change *change)
{
    const tl_history_source *sources = search->benchmark->sources;
    double leeway = tl_drift_from_steps(NULL, sources[change->from].figures->steps, NULL,
                                        sources[change->to].figures->steps);
    double least = (1 + leeway) * (1 + change->series->traits.margin) - 1;
    return !is_broken(search, change->series, change->to) &&
           (leeway == 0 || rises_by(change->old, change->new, least) ||
            rises_by(change->new, change->old, least));
}

/* The change in a series at a point, since its last figure. It has no `series` if there is none. */
static tl_history_change change_at(const change_search *search, const tl_history_series *series,
                                   size_t to)
{
    if (!series->traits.gates || isnan(series->values[to]))
        return (tl_history_change){0};
    for (size_t from = to; from-- > 0;) {
        if (!isnan(series->values[from]))
            return (tl_history_change){
                search->benchmark,        series, from, to, series->values[from],
                .new = series->values[to]};
        if (search->breaks[from])
            break;
    }
    return (tl_history_change){0};
}

static bool is_steady_change(const tl_history_change *change)
{
    return !change->series->varies[change->from] && !change->series->varies[change->to];
}

static bool passes_margin(const tl_history_change *change)
{
    return fabs(change->new - change->old) > change->series->traits.margin * fabs(change->old);
}

/* Whether a count, and not just the model of a processor, shows a step at this point. */
static bool counts_step(const change_search *search, size_t at)
{
    TL_EACH(series, &search->benchmark->series) {
        tl_history_change change = change_at(search, series, at);
        if (change.series && !series->traits.simulated && is_steady_change(&change) &&
            passes_margin(&change) && is_certain(search, &change))
            return true;
    }
    return false;
}

static void judge_change(const change_search *search, tl_history_change change, bool counted)
{
    const tl_note_record *comparison = comparison_of(search, change.from, change.to);
    const tl_note_change *found = found_by(comparison, &change);
    bool by_ab = comparison && comparison->interleaved;
    bool steady = is_steady_change(&change), is_step = false;
    if (steady && is_certain(search, &change)) {
        is_step = passes_margin(&change) && (counted || !found || !found->cleared_by);
        if (is_step && !by_ab && (!comparison || !counted))
            ask(search, change.from, change.to, false);
    } else if (by_ab) {
        is_step = found && !found->cleared_by;
        change.old = found ? found->old : change.old;
        change.new = found ? found->new : change.new;
    } else if (!counted && (steady ? passes_margin(&change) : is_suspect(search, &change))) {
        ask(search, change.from, change.to, !search->breaks[change.to]);
    }
    if (!is_step)
        return;
    change.confirmed = by_ab && found;
    if (found)
        change.causes = found->causes;
    search->stepped[change.to] = true;
    TL_APPEND(&search->history->arena, &search->history->steps, change);
}

static void note_break(const change_search *search, size_t from, size_t to)
{
    tl_commit_history *history = search->history;
    const tl_history_source *sources = search->benchmark->sources;
    tl_text words = {0};
    search->breaks[to] = tl_conditions_compare(&sources[from].record->conditions,
                                               &sources[to].record->conditions, &words);
    bool is_news = search->breaks[to];
    for (size_t i = 0; is_news && i < history->breaks.count; i++)
        is_news = history->breaks.items[i].at != to ||
                  strcmp(history->breaks.items[i].why, tl_text_string(&words)) != 0;
    if (is_news)
        TL_APPEND(&history->arena, &history->breaks,
                  {to, tl_arena_copy(&history->arena, tl_text_string(&words))});
    tl_text_free(&words);
}

/* A stretch of points, and the logarithm of what a series gained over it outside its steps. */
typedef struct drift_stretch {
    size_t from, to;
    double gain;
} drift_stretch;

/* Of all the stretches so far, `best` gained most in one direction, and `open` most among those
 * that reach the present point. This is Kadane's algorithm. */
typedef struct drift_search {
    drift_stretch open, best;
} drift_search;

static void extend(drift_search *drift, const tl_history_change *change, double gain)
{
    if (drift->open.gain <= 0)
        drift->open = (drift_stretch){.from = change->from};
    drift->open.to = change->to;
    drift->open.gain += gain;
    if (drift->open.gain > drift->best.gain)
        drift->best = drift->open;
}

/* Its `new` is what the figure would have become with no steps. */
static void add_drift(const change_search *search, const tl_history_series *series,
                      const drift_stretch *stretch, double direction)
{
    double old = series->values[stretch->from];
    tl_history_change drift = {
        search->benchmark, series, stretch->from,
        stretch->to,       old,    .new = exp(direction * stretch->gain) * old};
    bool has_step = false;
    for (size_t at = drift.from + 1; at <= drift.to; at++)
        has_step |= search->stepped[at];
    /* A comparison of its two ends would be explained by the steps between them. */
    const tl_note_record *comparison =
        has_step ? NULL : comparison_of(search, drift.from, drift.to);
    const tl_note_change *found = found_by(comparison, &drift);
    if (found)
        drift.causes = found->causes;
    if (!has_step && !comparison)
        ask(search, drift.from, drift.to, false);
    TL_APPEND(&search->history->arena, &search->history->drifts, drift);
}

/* Looks between one break and the next. What rose and then fell again is no drift. */
static void find_drift(const change_search *search, const tl_history_series *series)
{
    size_t count = search->history->points.count;
    drift_search rise = {0}, fall = {0};
    double net = 0;
    for (size_t at = 1; at <= count; at++) {
        if (at == count || is_broken(search, series, at)) {
            if (fabs(expm1(net)) >= fmax(LEAST_DRIFT, 2 * series->traits.margin))
                add_drift(search, series, net > 0 ? &rise.best : &fall.best, net > 0 ? 1 : -1);
            rise = fall = (drift_search){0};
            net = 0;
            continue;
        }
        tl_history_change change = change_at(search, series, at);
        if (!change.series || search->stepped[at] || change.old == change.new ||
            !(change.old > 0 && change.new > 0) || !is_steady_change(&change) ||
            passes_margin(&change) || !is_certain(search, &change))
            continue;
        double gain = log(change.new / change.old);
        net += gain;
        extend(&rise, &change, gain);
        extend(&fall, &change, -gain);
    }
}

static void search_benchmark(change_search *search, double *scratch)
{
    const tl_history_benchmark *benchmark = search->benchmark;
    size_t count = search->history->points.count;
    for (size_t i = 0; i < benchmark->series.count; i++)
        search->suspect[i] = least_suspect_change(&benchmark->series.items[i], count, scratch);
    for (size_t at = 0, last = SIZE_MAX; at < count; at++) {
        search->breaks[at] = TL_BREAKS_NOTHING;
        search->stepped[at] = false;
        if (!benchmark->sources[at].record)
            continue;
        if (last != SIZE_MAX)
            note_break(search, last, at);
        last = at;
        bool counted = counts_step(search, at);
        TL_EACH(series, &benchmark->series) {
            tl_history_change change = change_at(search, series, at);
            if (change.series)
                judge_change(search, change, counted);
        }
    }
    TL_EACH(series, &benchmark->series)
        find_drift(search, series);
}

static int by_commit(const void *a, const void *b, TL_UNUSED const void *context)
{
    return TL_ORDER(((const tl_history_change *)a)->to, ((const tl_history_change *)b)->to);
}

static int by_point(const void *a, const void *b, TL_UNUSED const void *context)
{
    return TL_ORDER(((const tl_history_break *)a)->at, ((const tl_history_break *)b)->at);
}

void tl_history_find_changes(tl_commit_history *history)
{
    tl_arena *arena = &history->arena;
    size_t count = history->points.count;
    double *scratch = tl_arena_alloc(arena, count, sizeof *scratch);
    change_search search = {history, .breaks = tl_arena_alloc(arena, count, sizeof(unsigned)),
                            .stepped = tl_arena_alloc(arena, count, sizeof(bool))};
    TL_EACH(benchmark, &history->benchmarks) {
        search.benchmark = benchmark;
        search.suspect = tl_arena_alloc(arena, benchmark->series.count, sizeof(double));
        if (!arena->failed)
            search_benchmark(&search, scratch);
    }
    TL_SORT(arena, &history->steps, by_commit);
    TL_SORT(arena, &history->drifts, by_commit);
    TL_SORT(arena, &history->breaks, by_point);
}
