/* Turns the notes of a line of commits into series. */
#include "command/history/history.h"

#include "command/compare/gate.h"
#include "core/base/strings.h"
#include <math.h>

static bool has_figures(const tl_note_records *records)
{
    TL_EACH(record, records)
        if (record->benchmarks.count)
            return true;
    return false;
}

static void read_commit(tl_commit_history *history, const tl_commit *commit, const char *label)
{
    tl_note_records records = {0};
    const char *why = tl_note_read(&history->arena, commit->note, &records);
    TL_KEEP(record, &records, !label || !tl_compare_text(record->label, label));
    bool is_point = has_figures(&records);
    if (is_point)
        TL_APPEND(&history->arena, &history->points, {commit, records});
    TL_EACH(record, &records)
        why = why || is_point ? why : record->failure;
    if (why)
        TL_APPEND(&history->arena, &history->faults, {commit, why, is_point});
}

/* A commit may have been measured several times. The record that is most like the next commit's
 * makes the fewest breaks, and among equals the newest supersedes the others. */
static bool is_preferred(const tl_note_record *record, const tl_note_record *chosen,
                         const tl_note_record *next)
{
    unsigned breaks =
        next ? tl_conditions_compare(&record->conditions, &next->conditions, NULL) : 0;
    unsigned rival = next ? tl_conditions_compare(&chosen->conditions, &next->conditions, NULL) : 0;
    return breaks != rival ? breaks < rival : tl_compare_text(record->date, chosen->date) >= 0;
}

static void offer_source(const tl_commit_history *history, tl_history_benchmark *benchmark,
                         size_t at, tl_history_source source)
{
    tl_history_source *chosen = &benchmark->sources[at];
    const tl_note_record *next = NULL;
    for (size_t i = at + 1; chosen->record && !next && i < history->points.count; i++)
        next = benchmark->sources[i].record;
    if (!chosen->record || is_preferred(source.record, chosen->record, next))
        *chosen = source;
}

/* It goes from the newest point back, so benchmarks come in the order that they have now. */
static void gather_benchmarks(tl_commit_history *history)
{
    tl_arena *arena = &history->arena;
    tl_index programs = {.arena = arena}, names = {.arena = arena};
    for (size_t at = history->points.count; at-- > 0;) {
        TL_EACH(record, &history->points.items[at].records) {
            size_t program = tl_index_of(&programs, record->program, 0);
            TL_EACH(figures, &record->benchmarks) {
                tl_history_benchmark *benchmark =
                    TL_INDEXED(&names, &history->benchmarks, figures->name, program);
                if (benchmark && !benchmark->name)
                    *benchmark = (tl_history_benchmark){
                        figures->name, record->program, figures->name,
                        .sources = tl_arena_alloc(arena, history->points.count,
                                                  sizeof(tl_history_source))};
                if (arena->failed || !benchmark)
                    return;
                offer_source(history, benchmark, at, (tl_history_source){record, figures});
            }
        }
    }
    TL_EACH(benchmark, &history->benchmarks) {
        size_t namesakes = 0;
        for (size_t program = 0; program < programs.keys.count; program++)
            namesakes += tl_index_find(&names, benchmark->name, program) >= 0;
        if (namesakes > 1)
            benchmark->title = tl_arena_format(arena, "%s:%s", benchmark->program, benchmark->name);
    }
}

static tl_history_series *add_series(tl_commit_history *history, tl_history_benchmark *benchmark,
                                     const tl_note_record *record, const char *metric)
{
    tl_arena *arena = &history->arena;
    size_t count = history->points.count;
    tl_traits traits = tl_metric_traits(metric, TL_FIND(&record->defined, metric));
    double *values = tl_arena_alloc(arena, count, sizeof *values);
    bool *varies = tl_arena_alloc(arena, count, sizeof *varies);
    tl_history_series *series = values && varies ? TL_PUSH(arena, &benchmark->series) : NULL;
    if (!series)
        return NULL;
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    *series = (tl_history_series){traits, .values = values, .varies = varies};
    return series;
}

static void fill_series(tl_commit_history *history, tl_history_benchmark *benchmark, size_t at)
{
    const tl_note_record *record = benchmark->sources[at].record;
    const tl_note_benchmark *figures = benchmark->sources[at].figures;
    for (size_t i = 0, place = 0; record && i < record->metrics.count; i++) {
        const char *metric = record->metrics.items[i];
        if (isnan(figures->values.items[i]))
            continue;
        /* Most records list their metrics alike, which spares a search. */
        bool in_place = place < benchmark->series.count &&
                        strcmp(benchmark->series.items[place].traits.name, metric) == 0;
        tl_history_series *series =
            in_place ? &benchmark->series.items[place] : TL_FIND(&benchmark->series, metric);
        if (!series && !(series = add_series(history, benchmark, record, metric)))
            return;
        place = (size_t)(series - benchmark->series.items) + 1;
        series->values[at] = figures->values.items[i];
        series->varies[at] =
            TL_FIND(&record->varying, metric) || TL_FIND(&figures->varying, metric);
    }
}

/* Which series gate, and with what margins, is for the rules of a comparison to say. They are asked
 * once, about the benchmark against itself, since comparing every pair of commits in full would
 * take far longer. */
static void learn_rules(tl_commit_history *history, tl_history_benchmark *benchmark,
                        const tl_policy *policy)
{
    tl_subject subject = {.name = benchmark->name};
    TL_EACH(series, &benchmark->series)
        TL_APPEND(&history->arena, &subject.measures, {series->traits.name, .value = 1});
    TL_EACH(series, &benchmark->series) {
        tl_traits *traits = &series->traits;
        size_t last = history->points.count - 1;
        while (isnan(series->values[last]))
            last--;
        traits->repeats = series->varies[last] ? traits->repeats : TL_REPEATS_EXACTLY;
        traits->gates = tl_gate_is_default(&(tl_match){&subject, .new = &subject}, traits);
        tl_change_row row = {benchmark->name, .metric = traits->name};
        series->ignored = !tl_gate_admit(&row, policy, traits, &history->arena);
        traits->gates = row.gates && !series->ignored;
        traits->higher_is_better = row.higher_is_better;
        traits->margin = row.margin;
    }
}

int tl_history_read(tl_commit_history *history, const tl_commits *commits, const tl_policy *policy,
                    const char *label, tally_error *err)
{
    *history = (tl_commit_history){0};
    TL_EACH(commit, commits)
        read_commit(history, commit, label);
    gather_benchmarks(history);
    TL_EACH(benchmark, &history->benchmarks) {
        for (size_t at = history->points.count; !history->arena.failed && at-- > 0;)
            fill_series(history, benchmark, at);
        learn_rules(history, benchmark, policy);
    }
    if (!history->arena.failed)
        tl_history_find_changes(history);
    return history->arena.failed ? tl_no_memory(err) : 0;
}
