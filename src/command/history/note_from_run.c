/* Cuts runs and comparisons down to what a note keeps of them. */
#include "command/compare/gate.h"
#include "command/export/comparison.h"
#include "command/history/note.h"
#include "core/base/format.h"
#include <math.h>

/* A figure is as good as repeatable if its range is this small a part of its margin. */
#define STEADY_SHARE_OF_MARGIN 0.2

enum { VARYING_DIGITS = 4, STEADY_DIGITS = 7 };

/* A commit that changes many benchmarks keeps only the first cause of each change. */
enum { MOST_CAUSES = 3, MOST_CHANGES_WITH_ALL_CAUSES = 8 };

tl_conditions tl_conditions_of(const tl_run *run)
{
    const tl_run_metric *simulated = TL_FIND(&run->metrics, TL_METRIC_SIM_CYCLES);
    const tl_run_code *code = run->exact;
    TL_EACH(benchmark, &run->benchmarks)
        code = code ? code : benchmark->exact;
    tl_conditions conditions = {.compiler = run->program ? run->program->compiler : NULL,
                                .cpu_level = code ? code->cpu_level : NULL,
                                .model =
                                    simulated && !simulated->missing ? simulated->source : NULL};
    if (run->machine) {
        conditions.libc = run->machine->libc;
        conditions.arch = run->machine->arch;
        conditions.cpu = run->machine->cpu;
    }
    return conditions;
}

tl_note_record tl_note_record_for(const tl_run *run)
{
    const tl_program *program = run->program;
    return (tl_note_record){.format = TL_NOTE_FORMAT,
                            .version = TL_NOTE_VERSION,
                            .date = program ? program->date : NULL,
                            .program = program && program->name ? program->name : "",
                            .label = run->label};
}

/* Whole numbers keep all their digits. */
static double rounded(double value, int digits)
{
    char text[32];
    if (!isfinite(value) || fabs(value) >= pow(10, digits))
        return round(value);
    tl_format(text, sizeof text, "%.*g", digits, value);
    tl_parse_real(text, &value);
    return value;
}

static bool is_steady(const tl_run *run, const tl_measure *measure)
{
    tl_traits traits = tl_run_traits(run, measure->name);
    double range = measure->high - measure->low;
    if (strcmp(measure->unit, "ns") == 0)
        return false;
    if (measure->repeats == TL_REPEATS_LOOSELY)
        return measure->samples.count > 1 && range == 0;
    traits.repeats = TL_REPEATS_EXACTLY;
    return !(range > STEADY_SHARE_OF_MARGIN * tl_usual_margin(&traits) * fabs(measure->value));
}

/* Ratios can be worked out again, and the simulator's lesser figures only explain its cycles. */
static bool is_worth_keeping(const tl_run *run, const tl_measure *measure)
{
    tl_traits traits = tl_run_traits(run, measure->name);
    if (isnan(measure->value) || measure->only_if_named || measure->is_speed)
        return false;
    return traits.gates || traits.headline ||
           !(traits.detail || traits.simulated || traits.numerator);
}

static bool is_followed(const tl_subject *subject)
{
    if (subject->benchmark)
        return !subject->benchmark->error && !subject->benchmark->skipped;
    return subject->span || strcmp(subject->kind, "program") == 0;
}

static void choose_metrics(tl_arena *arena, const tl_subjects *subjects, tl_note_record *record)
{
    const tl_run *run = subjects->run;
    tl_strings steady = {0};
    TL_EACH(subject, &subjects->all) {
        TL_EACH(measure, &subject->measures) {
            if (!is_followed(subject) || !is_worth_keeping(run, measure))
                continue;
            if (!TL_FIND(&record->metrics, measure->name) &&
                record->metrics.count < TL_MOST_NOTE_METRICS)
                TL_APPEND(arena, &record->metrics, measure->name);
            if (is_steady(run, measure))
                tl_strings_add_once(arena, &steady, measure->name);
            if (!tl_built_in_find(measure->name) && !TL_FIND(&record->defined, measure->name)) {
                tl_run_metric *metric = tl_shape_push(&tl_metric_shape, arena, &record->defined);
                tl_traits traits = tl_run_traits(run, measure->name);
                traits.unit = measure->unit;
                if (metric) {
                    metric->name = measure->name;
                    tl_metric_save_traits(arena, metric, &traits);
                }
            }
        }
    }
    TL_EACH(metric, &record->metrics)
        if (!TL_FIND(&steady, *metric))
            TL_APPEND(arena, &record->varying, *metric);
}

static void add_benchmark(tl_arena *arena, const tl_run *run, const tl_subject *subject,
                          tl_note_record *record)
{
    tl_note_benchmark benchmark = {.name = subject->name};
    TL_EACH(metric, &record->metrics) {
        const tl_measure *measure = TL_FIND(&subject->measures, *metric);
        double value = measure ? measure->value : NAN;
        bool steady = !isnan(value) && is_steady(run, measure);
        TL_APPEND(arena, &benchmark.values,
                  rounded(value, steady ? STEADY_DIGITS : VARYING_DIGITS));
        if (!isnan(value) && !steady && !TL_FIND(&record->varying, *metric))
            TL_APPEND(arena, &benchmark.varying, *metric);
        if (steady && !tl_run_traits(run, *metric).simulated)
            benchmark.steps = TL_MAX(benchmark.steps, measure->steps);
    }
    TL_APPEND(arena, &record->benchmarks, benchmark);
}

tl_note_record tl_note_figures(tl_arena *arena, const tl_run *run)
{
    tl_note_record record = tl_note_record_for(run);
    tl_subjects subjects = tl_subjects_of(arena, run);
    record.conditions = tl_conditions_of(run);
    choose_metrics(arena, &subjects, &record);
    TL_EACH(subject, &subjects.all)
        if (is_followed(subject) && record.metrics.count &&
            !TL_FIND(&record.benchmarks, subject->name))
            add_benchmark(arena, run, subject, &record);
    return record;
}

tl_note_record tl_note_comparison(tl_arena *arena, const tl_comparison *comparison,
                                  const tl_run *run, const char *base)
{
    tl_note_record record = tl_note_record_for(run);
    record.base = base;
    record.interleaved = comparison->interleaved;
    TL_EACH(row, &comparison->rows) {
        /* Between separate runs, only a figure that repeats is believed. */
        if (!row->gates || !tl_row_has_moved(row) ||
            (!record.interleaved && strcmp(row->unit, "ns") == 0))
            continue;
        tl_note_change change = {row->name, row->metric, rounded(row->old, STEADY_DIGITS),
                                 rounded(row->new, STEADY_DIGITS), .cleared_by = row->cleared_by};
        TL_EACH(cause, &row->causes)
            if (change.causes.count < MOST_CAUSES && strcmp(cause->kind, "rest") != 0 &&
                !tl_row_borrows_causes(comparison, row))
                TL_APPEND(arena, &change.causes,
                          {.name = cause->name,
                           .file = cause->file,
                           .line = cause->line,
                           .text = tl_cause_phrase(arena, cause)});
        TL_APPEND(arena, &record.changes, change);
        tl_strings_add_once(arena, &record.compared, row->name);
    }
    TL_EACH(change, &record.changes)
        if (record.changes.count > MOST_CHANGES_WITH_ALL_CAUSES && change->causes.count)
            change->causes.count = 1;
    return record;
}
