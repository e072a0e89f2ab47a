#include "command/cli/history_measure.h"

#include "command/history/store.h"
#include "core/base/file.h"
#include "core/base/strings.h"
#include "measure/revisions/libraries.h"
#include "measure/revisions/paths.h"
#include "measure/suite/passes.h"
#include <inttypes.h>

/* Less than a benchmark program takes by itself, since there are many commits, and a time only ever
 * raises a question for ab. */
#define SECONDS_PER_BENCHMARK 0.05

typedef struct failed_commit {
    const char *id, *why;
} failed_commit;

typedef struct history_job {
    const tl_history_range *range;
    const tl_ab_settings *settings;
    tl_arena *arena;
    tl_builder builder;
    tl_bench_options bench;
    const char *program;      /* as records name it */
    tl_conditions conditions; /* those that the recipe sets */
    /* The commit that was measured last, whose profiles explain a step in the next. */
    tl_bench_program previous;
    const char *previous_id;
    /* Until some commit has been measured, a failure may be the command's or the machine's fault,
     * and is not stored. */
    bool recipe_works;
    TL_LIST(failed_commit) failures;
} history_job;

int tl_history_load(const tl_history_range *range, tl_commit_history *history, tally_error *err)
{
    tl_commits commits = {0};
    *history = (tl_commit_history){0};
    if (tl_first_parents(range->repository, range->base, range->head, TL_NOTES_REF, &commits, err))
        return err->code;
    return tl_history_read(history, &commits, range->policy, range->label, err);
}

/* Whether the commit has figures, or has failed with this very recipe. */
static bool is_settled(history_job *job, const tl_commit *commit)
{
    tl_arena arena = {0};
    tl_note_records records = {0};
    bool settled = false;
    tl_note_read(&arena, commit->note, &records);
    TL_EACH(record, &records) {
        if (strcmp(record->program, job->program) != 0 ||
            (job->bench.label && tl_compare_text(record->label, job->bench.label) != 0) ||
            (record->filter && tl_compare_text(record->filter, job->bench.filter) != 0))
            continue;
        bool same_recipe = !tl_compare_text(record->conditions.build, job->conditions.build) &&
                           !tl_compare_text(record->conditions.kept, job->conditions.kept);
        settled |= record->benchmarks.count || (record->failure && same_recipe);
        job->recipe_works |= record->benchmarks.count && same_recipe;
    }
    tl_arena_free(&arena);
    return settled;
}

static int store_failures(history_job *job, tally_error *err)
{
    tl_note_record record = tl_note_record_for(&(tl_run){.label = job->bench.label});
    record.program = job->program;
    record.conditions = job->conditions;
    record.filter = job->bench.filter;
    TL_EACH(failure, &job->failures) {
        record.failure = failure->why;
        if (tl_store_add(job->range->repository, failure->id, &record, 1, err))
            return err->code;
    }
    job->failures.count = 0;
    return 0;
}

static int skip(history_job *job, const tl_checkout *checkout, const char *why, tally_error *err)
{
    if (!job->failures.count && !job->previous_id)
        tl_checkout_require(&job->builder, checkout, NULL); /* shows the build's output, once */
    tl_complain("skipped: %s", why);
    TL_APPEND(job->arena, &job->failures,
              {checkout->revision.commit, tl_arena_copy(job->arena, why)});
    return job->previous_id ? store_failures(job, err) : 0;
}

/* Stores the figures, and with them the causes of whatever changed since the previous commit. */
static int store_figures(history_job *job, const tl_checkout *checkout, tl_note_record figures,
                         const tl_run *run, tally_error *err)
{
    tl_note_record records[2] = {figures};
    tl_comparison comparison;
    tl_comparison_init(&comparison);
    const tl_run *old = &job->previous.run;
    if (job->previous_id && tl_compare(&comparison, old, run, job->range->policy, NULL, err) == 0) {
        tl_compare_explain(&comparison, old, run);
        records[1] = tl_note_comparison(&comparison.arena, &comparison, run, job->previous_id);
    }
    records[0].filter = job->bench.filter;
    records[0].conditions.build = job->conditions.build;
    records[0].conditions.kept = job->conditions.kept;
    int status = comparison.arena.failed || run->arena.failed
                     ? tl_no_memory(err)
                     : tl_store_add(job->range->repository, checkout->revision.commit, records,
                                    records[1].changes.count ? 2 : 1, err);
    tl_arena_free(&comparison.arena);
    return status;
}

/* Returns the program's figures, or a record with a `failure`. */
static tl_note_record run_program(history_job *job, const tl_checkout *checkout,
                                  tl_bench_program *program, tally_error *err)
{
    tl_run *run = &program->run;
    if (tl_bench_program_open(program, checkout->program, job->settings->arguments,
                              checkout->directory, checkout->environment, &job->bench, err) ||
        tl_suite_require_trials(&program->suite, err))
        return (tl_note_record){.failure = err->code == -ENOENT ? "it has no such benchmarks"
                                                                : "its benchmarks do not start"};
    tl_suite_measure(&program->suite);
    tl_suite_close(&program->suite);
    tl_run_shorten_paths(run, checkout->top);
    TL_EACH(benchmark, &run->benchmarks)
        if (benchmark->error)
            tl_complain("%s failed: %s", benchmark->name, benchmark->error);
    tl_note_record figures = tl_note_figures(&run->arena, run);
    figures.failure = figures.benchmarks.count ? NULL : "its benchmarks failed, or were skipped";
    return figures;
}

static int measure_checkout(history_job *job, const tl_checkout *checkout, tally_error *err)
{
    tl_bench_program program = {0};
    tally_error trouble = {0};
    tl_note_record figures = run_program(job, checkout, &program, &trouble);
    if (figures.failure) {
        tl_bench_program_close(&program);
        if (trouble.code == -EINVAL && !job->previous_id) /* a flag is wrong */
            return tl_fail(err, EINVAL, "%s", trouble.message);
        if (trouble.code)
            tl_complain("%s", trouble.message);
        return skip(job, checkout, figures.failure, err);
    }
    int status = store_figures(job, checkout, figures, &program.run, err);
    tl_bench_program_close(&job->previous);
    job->previous = (tl_bench_program){.run = program.run};
    job->previous_id = checkout->revision.commit;
    job->recipe_works = true;
    return status ? status : store_failures(job, err);
}

static int measure_commit(history_job *job, tl_checkout *checkout, tl_revision revision,
                          tl_strings *alerts, tally_error *err)
{
    if (tl_checkout_build(&job->builder, checkout, revision, err))
        return err->code;
    if (checkout->state == TL_BUILD_FAILED)
        return skip(job, checkout, "it does not build", err);
    if (checkout->state == TL_BINARY_ABSENT)
        return skip(
            job, checkout,
            tl_arena_format(job->arena, "its build makes no '%s'", job->settings->recipe.binary),
            err);
    if (tl_checkout_check_libraries(&job->builder, checkout, checkout->program, alerts, err))
        return err->code;
    return measure_checkout(job, checkout, err);
}

static int measure_commits(history_job *job, bool again, tally_error *err)
{
    const tl_history_range *range = job->range;
    tl_commits commits = {0}, wanted = {0};
    if (tl_first_parents(range->repository, range->base, range->head, TL_NOTES_REF, &commits, err))
        return err->code;
    TL_EACH(commit, &commits)
        if (!is_settled(job, commit) || again)
            TL_APPEND(job->arena, &wanted, *commit);
    tl_checkout checkout = {.folder = "one", .incremental = true};
    tl_strings alerts = {0};
    for (size_t i = 0; i < wanted.count; i++) {
        tl_revision revision = tl_commit_revision(job->arena, &wanted.items[i]);
        tl_complain("[%zu/%zu] measuring %s", i + 1, wanted.count, revision.name);
        if (measure_commit(job, &checkout, revision, &alerts, err))
            return err->code;
    }
    TL_EACH(alert, &alerts)
        tl_complain("%s", *alert);
    if (job->failures.count == commits.count && !job->recipe_works)
        return tl_fail(err, EINVAL,
                       "no commit could be measured; check the --build command and BINARY, and "
                       "if the benchmark is newer than they are, --keep it");
    return job->recipe_works ? store_failures(job, err) : 0;
}

/* The gate tests only a rise in time for being an accident of placement. So a fall that nothing
 * else bears out is measured again the other way round, and stands if that fails. */
static int confirm_falls(const history_job *job, const tl_checkout checkouts[2],
                         tl_comparison *comparison, tally_error *err)
{
    tl_strings doubtful = {0};
    TL_EACH(row, &comparison->rows) {
        bool borne_out = false;
        TL_EACH(other, &comparison->rows)
            borne_out |= other->name == row->name && other->gates && tl_row_is(other, TL_BETTER) &&
                         strcmp(other->unit, "ns") != 0 &&
                         !tl_metric_traits(other->metric, NULL).simulated;
        if (row->gates && tl_row_is(row, TL_BETTER) && !borne_out)
            tl_strings_add_once(job->arena, &doubtful, row->name);
    }
    if (!doubtful.count)
        return 0;
    tl_ab_settings settings = *job->settings;
    settings.verdict_only = true;
    tl_ab reverse;
    int status =
        tl_ab_compare_checkouts(&reverse, &settings, &checkouts[1], &checkouts[0], &doubtful, err);
    TL_EACH(row, &comparison->rows) {
        bool stands = !tl_row_is(row, TL_BETTER) || !TL_FIND(&doubtful, row->name);
        TL_EACH(other, &reverse.judging.comparison.rows)
            stands |= other->fails && !strcmp(other->name, row->name) &&
                      !strcmp(other->metric, row->metric);
        row->cleared_by = stands ? row->cleared_by : "reversal";
    }
    tl_ab_close(&reverse);
    return status;
}

/* Where the commit itself changes the compiler, what ab finds is the break over again. */
static bool are_alike(const tl_run *old, const tl_run *new)
{
    tl_conditions before = tl_conditions_of(old), after = tl_conditions_of(new);
    return !tl_conditions_compare(&before, &after, NULL);
}

static int answer(history_job *job, const tl_checkout checkouts[2], const tl_strings *names,
                  tally_error *err)
{
    tl_ab ab;
    tl_comparison *comparison = &ab.judging.comparison;
    int status =
        tl_ab_compare_checkouts(&ab, job->settings, &checkouts[0], &checkouts[1], names, err);
    status = status ? status : confirm_falls(job, checkouts, comparison, err);
    if (status) {
        tl_complain("left open: %s", err->message);
        tl_ab_close(&ab);
        return 0;
    }
    tl_note_record record = tl_note_comparison(&comparison->arena, comparison, ab.runs[1],
                                               checkouts[0].revision.commit);
    record.compared = *names;
    record.changes.count = are_alike(ab.runs[0], ab.runs[1]) ? record.changes.count : 0;
    status = tl_store_add(job->range->repository, checkouts[1].revision.commit, &record, 1, err);
    tl_ab_close(&ab);
    return status;
}

/* Both sides are built from nothing, so that ab's answer owes nothing to an earlier build. */
static int answer_questions(history_job *job, const tl_commit_history *history, tally_error *err)
{
    tl_checkout checkouts[2] = {{.folder = "old"}, {.folder = "new"}};
    TL_EACH(question, &history->questions) {
        if (strcmp(question->program, job->program) != 0)
            continue;
        tl_revision ends[2] = {
            tl_commit_revision(job->arena, history->points.items[question->from].commit),
            tl_commit_revision(job->arena, history->points.items[question->to].commit)};
        tl_complain("[%zu/%zu] comparing %s with %.*s",
                    (size_t)(question - history->questions.items) + 1, history->questions.count,
                    ends[1].name, TL_SHORT_ID, ends[0].commit);
        if (tl_checkout_build(&job->builder, &checkouts[0], ends[0], err) ||
            tl_checkout_build(&job->builder, &checkouts[1], ends[1], err))
            return err->code;
        if (checkouts[0].state != TL_BUILT || checkouts[1].state != TL_BUILT)
            tl_complain("left open: they do not both build with this command");
        else if (tl_ab_check_libraries(&job->builder, job->settings, checkouts, NULL, err) ||
                 answer(job, checkouts, &question->names, err))
            return err->code;
    }
    return 0;
}

int tl_history_measure(const tl_history_range *range, const tl_ab_settings *settings, bool again,
                       tally_error *err)
{
    const tl_build_recipe *recipe = &settings->recipe;
    history_job job = {range, settings, range->repository->arena, .bench = settings->bench,
                       .program = tl_base_name(recipe->binary)};
    /* These profiles let a step be explained without building its parent again. */
    job.bench.detail = job.bench.sites = true;
    if (!(job.bench.time > 0) && !job.bench.reps)
        job.bench.time = SECONDS_PER_BENCHMARK;
    tl_commit_history history = {0};
    int status = tl_builder_open(&job.builder, range->repository, recipe, err);
    /* The command may hold a path or a secret, and notes are published. */
    job.conditions.build =
        tl_arena_format(job.arena, "%08" PRIx32,
                        (uint32_t)tl_hash_bytes(0, recipe->command, strlen(recipe->command)));
    job.conditions.kept = job.builder.kept_sum ? job.builder.kept_sum : "";
    status = status ? status : measure_commits(&job, again, err);
    status = status ? status : tl_history_load(range, &history, err);
    status = status ? status : answer_questions(&job, &history, err);
    tl_arena_free(&history.arena);
    tl_bench_program_close(&job.previous);
    tl_builder_close(&job.builder);
    return status;
}
