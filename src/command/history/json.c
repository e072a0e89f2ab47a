/* A history as JSON, which the page reads too. docs/history.md describes it. */
#include "command/history/history.h"
#include "core/json/write.h"
#include <math.h>

#define HISTORY_FORMAT "tally-history"
enum { HISTORY_VERSION = 1 };

typedef struct json_commit {
    const char *commit, *subject, *author, *date;
    const char *why; /* for a break, or for a commit that was skipped */
} json_commit;

typedef struct json_change {
    const char *commit, *base;
    uint64_t unmeasured;
    const char *name, *program, *metric, *unit;
    double old, new, change;
    const char *verdict;
    bool confirmed;
    tl_note_causes causes;
} json_change;

/* Most figures stay as they are for many commits, so each is given once, with where it starts. */
typedef struct json_series {
    const char *name, *program, *metric, *unit;
    bool higher_is_better, gates, varies;
    tl_reals from, values;
} json_series;

typedef TL_LIST(json_commit) json_commits;
typedef TL_LIST(json_change) json_changes;

typedef struct json_history {
    const char *format;
    uint64_t version;
    const char *title;
    json_commits commits, breaks, skipped, damaged;
    json_changes steps, drifts;
    uint64_t unconfirmed;
    TL_LIST(json_series) series;
} json_history;

static const tl_field commit_fields[] = {
    TL_FIELD(json_commit, commit, TL_STRING), TL_FIELD(json_commit, subject, TL_STRING),
    TL_FIELD(json_commit, author, TL_STRING), TL_FIELD(json_commit, date, TL_STRING),
    TL_FIELD(json_commit, why, TL_STRING),
};
static const tl_shape commit_shape = TL_SHAPE(json_commit, commit_fields);

static const tl_field change_fields[] = {
    TL_FIELD(json_change, commit, TL_STRING),
    TL_FIELD(json_change, base, TL_STRING),
    TL_FIELD(json_change, unmeasured, TL_INTEGER),
    TL_FIELD(json_change, name, TL_STRING),
    TL_FIELD(json_change, program, TL_STRING),
    TL_FIELD(json_change, metric, TL_STRING),
    TL_FIELD(json_change, unit, TL_STRING),
    TL_FIELD(json_change, old, TL_NUMBER),
    TL_FIELD(json_change, new, TL_NUMBER),
    TL_FIELD(json_change, change, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(json_change, verdict, TL_STRING),
    TL_FIELD(json_change, confirmed, TL_BOOLEAN),
    TL_FIELD(json_change, causes, TL_ARRAY, TL_ALWAYS, &tl_note_cause_shape),
};
static const tl_shape change_shape = TL_SHAPE(json_change, change_fields);

static const tl_field series_fields[] = {
    TL_FIELD(json_series, name, TL_STRING),
    TL_FIELD(json_series, program, TL_STRING),
    TL_FIELD(json_series, metric, TL_STRING),
    TL_FIELD(json_series, unit, TL_STRING),
    TL_FIELD(json_series, higher_is_better, TL_BOOLEAN),
    TL_FIELD(json_series, gates, TL_BOOLEAN),
    TL_FIELD(json_series, varies, TL_BOOLEAN),
    TL_FIELD(json_series, from, TL_NUMBERS),
    TL_FIELD(json_series, values, TL_NUMBERS),
};
static const tl_shape series_shape = TL_SHAPE(json_series, series_fields);

static const tl_field history_fields[] = {
    TL_FIELD(json_history, format, TL_STRING),
    TL_FIELD(json_history, version, TL_INTEGER),
    TL_FIELD(json_history, title, TL_STRING),
    TL_FIELD(json_history, commits, TL_ARRAY, TL_ALWAYS, &commit_shape),
    TL_FIELD(json_history, steps, TL_ARRAY, TL_ALWAYS, &change_shape),
    TL_FIELD(json_history, drifts, TL_ARRAY, TL_ALWAYS, &change_shape),
    TL_FIELD(json_history, breaks, TL_ARRAY, TL_ALWAYS, &commit_shape),
    TL_FIELD(json_history, skipped, TL_ARRAY, TL_ALWAYS, &commit_shape),
    TL_FIELD(json_history, damaged, TL_ARRAY, TL_OPTIONAL, &commit_shape),
    TL_FIELD(json_history, unconfirmed, TL_INTEGER, TL_ALWAYS),
    TL_FIELD(json_history, series, TL_ARRAY, TL_ALWAYS, &series_shape),
};
static const tl_shape history_shape = TL_SHAPE(json_history, history_fields);

static void add_commit(tl_arena *arena, json_commits *list, const tl_commit *commit,
                       const char *why)
{
    TL_APPEND(arena, list, {commit->id, commit->subject, commit->author, commit->date, why});
}

static json_changes changes_of(tl_arena *arena, const tl_commit_history *history,
                               const tl_history_changes *changes)
{
    const tl_history_point *points = history->points.items;
    json_changes list = {0};
    TL_EACH(change, changes) {
        size_t gap = changes == &history->steps ? tl_history_change_gap(history, change) : 0;
        TL_APPEND(arena, &list,
                  {points[change->to].commit->id, points[change->from].commit->id, gap,
                   change->benchmark->name, change->benchmark->program, change->series->traits.name,
                   change->series->traits.unit, change->old, change->new,
                   tl_history_change_size(change), tl_history_change_verdict(change),
                   change->confirmed, change->causes});
    }
    return list;
}

static json_series series_of(tl_arena *arena, const tl_history_benchmark *benchmark,
                             const tl_history_series *series, size_t count)
{
    json_series out = {benchmark->name,
                       benchmark->program,
                       series->traits.name,
                       series->traits.unit,
                       series->traits.higher_is_better,
                       .gates = series->traits.gates};
    for (size_t at = 0; at < count; at++) {
        double value = series->values[at], last = at ? series->values[at - 1] : NAN;
        out.varies |= series->varies[at];
        if (value != last && !(isnan(value) && isnan(last))) {
            TL_APPEND(arena, &out.from, (double)at);
            TL_APPEND(arena, &out.values, value);
        }
    }
    return out;
}

void tl_history_json(tl_printer *printer, const tl_commit_history *history)
{
    tl_arena *arena = &printer->scratch;
    json_history out = {HISTORY_FORMAT,
                        HISTORY_VERSION,
                        history->title,
                        .steps = changes_of(arena, history, &history->steps),
                        .drifts = changes_of(arena, history, &history->drifts),
                        .unconfirmed = tl_history_unconfirmed(history)};
    TL_EACH(point, &history->points)
        add_commit(arena, &out.commits, point->commit, NULL);
    TL_EACH(found, &history->breaks)
        add_commit(arena, &out.breaks, history->points.items[found->at].commit, found->why);
    TL_EACH(fault, &history->faults)
        add_commit(arena, fault->has_figures ? &out.damaged : &out.skipped, fault->commit,
                   fault->why);
    TL_EACH(benchmark, &history->benchmarks)
        TL_EACH(series, &benchmark->series)
            if (!series->ignored)
                TL_APPEND(arena, &out.series,
                          series_of(arena, benchmark, series, history->points.count));
    tl_json_write(&printer->text, &history_shape, &out);
    printer->text.failed |= arena->failed;
}
