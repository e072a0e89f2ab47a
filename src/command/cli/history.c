/* tally history */
#include "command/cli/commands.h"
#include "command/cli/history_measure.h"
#include "command/history/store.h"
#include "command/html/html.h"
#include "command/load/read.h"
#include "core/base/file.h"
#include "core/base/strings.h"
#include "measure/revisions/git.h"
#include <unistd.h>

/* A loop that does 1% more work shows as a little less, since the rest of the step stays the same.
 */
#define STEP_MARGIN TL_METRIC_INSTRUCTIONS "=0.9"

typedef struct history_options {
    tl_ab_settings settings;
    const char *format, *out, *commit, *fetch, *push;
    tl_strings runs;
    bool again;
} history_options;

#define FLAG(...) TL_FLAG(history_options, __VA_ARGS__)
static const tl_flag flags[] = {
    TL_FLAGS(history_options, settings.recipe, tl_build_flags),
    FLAG("again", SWITCH, again, NULL, "with --build: also measure commits that have figures"),
    FLAG("add", TEXTS, runs, "RUN", "store a saved run, at the commit that it records"),
    FLAG("commit", TEXT, commit, "REVISION", "with --add: store it at this commit instead"),
    FLAG("fetch", MODE, fetch, "[=REMOTE]",
         "first merge in the figures that origin, or REMOTE, has"),
    FLAG("push", MODE, push, "[=REMOTE]", "afterwards give it ours"),
    FLAG("format", TEXT, format, "FORMAT", "text, markdown, json or html"),
    FLAG("out", TEXT, out, "FILE", "write it there; FILE's name can give the format"),
    FLAG("margin", TEXTS, settings.judging.margins, "METRIC=PERCENT",
         "look for steps in this metric, of more than this"),
    FLAG("ignore", TEXTS, settings.judging.ignored, "METRIC", "leave this metric out"),
    FLAG("higher-is-better", TEXTS, settings.judging.higher, "METRIC", "a fall in it is worse"),
    FLAG("lower-is-better", TEXTS, settings.judging.lower, "METRIC", "a rise in it is worse"),
    FLAG("budgets", TEXT, settings.judging.budgets, "FILE",
         "margins and ignores for particular benchmarks"),
    TL_FLAGS(history_options, settings.bench, tl_bench_flags),
    {0},
};

/* The build makes these from html/page/. */
extern const unsigned char tl_history_page_script[], tl_history_page_styles[];

static void write_page(tl_printer *printer, const tl_commit_history *history)
{
    tl_printer data = {0};
    tl_history_json(&data, history);
    tl_html_page(&printer->text, history->title, &data.text, tl_history_page_script,
                 tl_history_page_styles, false);
    tl_printer_free(&data);
}

typedef struct history_format {
    const char *name, *extension;
    void (*write)(tl_printer *printer, const tl_commit_history *history);
} history_format;

static const history_format formats[] = {{"text", ".txt", tl_history_text},
                                         {"markdown", ".md", tl_history_markdown},
                                         {"json", ".json", tl_history_json},
                                         {"html", ".html", write_page}};

/* NULL if --format names none. */
static const history_format *chosen_format(const history_options *options)
{
    const char *extension = options->out ? strrchr(options->out, '.') : NULL;
    for (size_t i = 0; i < TL_COUNT(formats); i++)
        if (options->format ? !strcmp(options->format, formats[i].name)
                            : !tl_compare_text(extension, formats[i].extension))
            return &formats[i];
    return options->format ? NULL : formats;
}

static int check_form(const history_options *options, const tl_strings *words, tally_error *err)
{
    const tl_build_recipe *recipe = &options->settings.recipe;
    if (recipe->command ? !words->count : words->count > 1 || recipe->keep.count || options->again)
        return tl_fail(err, EINVAL,
                       "to measure revisions, write: tally history BASE..HEAD --build 'COMMAND' "
                       "BINARY");
    if (options->commit && !options->runs.count)
        return tl_fail(err, EINVAL, "--commit says where --add stores a run; give both");
    if (options->settings.bench.list)
        return tl_fail(err, EINVAL, "history lists the benchmarks anyway; drop --list");
    if (!chosen_format(options))
        return tl_fail(err, EINVAL, "--format takes text, markdown, json or html, not '%s'",
                       options->format);
    return options->out ? tl_file_check_writable(options->out, err) : 0;
}

static int commit_of_run(const history_options *options, const tl_repository *repository,
                         const char *path, const tl_run *run, tl_revision *revision,
                         tally_error *err)
{
    if (options->commit)
        return tl_revision_find(repository, options->commit, revision, err);
    if (!run->program || !run->program->commit || !*run->program->commit)
        return tl_fail(err, EINVAL, "'%s' does not record its commit; name it with --commit", path);
    if (run->program->dirty)
        return tl_fail(err, EINVAL,
                       "'%s' was measured with uncommitted changes, so its figures are not those "
                       "of %.*s; to store it all the same, pass --commit",
                       path, TL_SHORT_ID, run->program->commit);
    return tl_revision_find(repository, run->program->commit, revision, err);
}

static int store_run(const history_options *options, const tl_repository *repository,
                     const char *path, tl_run *run, tally_error *err)
{
    tl_revision revision;
    if (tl_run_load(path, run, err) ||
        commit_of_run(options, repository, path, run, &revision, err))
        return err->code;
    tl_note_record record = tl_note_figures(&run->arena, run);
    if (run->arena.failed)
        return tl_no_memory(err);
    if (!record.benchmarks.count)
        return tl_fail(err, EINVAL, "'%s' has no figures for a benchmark, a span or a command",
                       path);
    if (options->settings.bench.label)
        record.label = options->settings.bench.label;
    if (tl_store_add(repository, revision.commit, &record, 1, err))
        return err->code;
    tl_complain("stored %zu benchmark%s at %s", record.benchmarks.count,
                tl_plural(record.benchmarks.count), revision.name);
    return 0;
}

static int add_runs(const history_options *options, const tl_repository *repository,
                    tally_error *err)
{
    TL_EACH(path, &options->runs) {
        tl_run run;
        int status = store_run(options, repository, *path, &run, err);
        tl_run_free(&run);
        if (status)
            return status;
    }
    return 0;
}

/* BASE alone runs up to HEAD. With no BASE, the range starts at the first commit. */
static int find_range(tl_history_range *range, const char *text, tally_error *err)
{
    tl_revision ends[2];
    if (tl_revision_range_find(range->repository, text, ends, err))
        return err->code;
    range->base = !*text || tl_starts_with(text, "..") ? NULL : ends[0].commit;
    range->head = ends[1].commit;
    if (range->base && strcmp(range->base, range->head) != 0 &&
        tl_git_output(range->repository->arena,
                      TL_WORDS("git", "merge-base", "--is-ancestor", range->head, range->base)))
        return tl_fail(err, EINVAL, "no commit leads from %s to %s; put the older one first",
                       ends[0].name, ends[1].name);
    if (range->repository->shallow && !range->base)
        tl_complain(
            "this clone is shallow, so its history is cut short; run: git fetch --unshallow");
    return 0;
}

static int show(const history_options *options, const tl_history_range *range, tally_error *err)
{
    tl_commit_history history;
    int status = tl_history_load(range, &history, err);
    if (!status) {
        tl_printer printer = tl_printer_for(STDOUT_FILENO);
        printer.colour &= !options->out;
        history.title = tl_base_name(range->repository->top);
        chosen_format(options)->write(&printer, &history);
        status = tl_cli_emit(&printer, options->out, err);
    }
    tl_arena_free(&history.arena);
    return status;
}

static int run_history(history_options *options, const tl_strings *words, tl_judging *rules,
                       tally_error *err)
{
    tl_ab_settings *settings = &options->settings;
    tl_repository repository;
    tl_history_range range = {&repository, &rules->policy, .label = settings->bench.label};
    bool measures = settings->recipe.command, has_range = words->count > measures;
    tl_judging_ask_for_gates(rules, &settings->bench);
    settings->recipe.binary = measures ? words->items[words->count - 1] : NULL;
    if (tl_repository_open(&repository, &rules->comparison.arena, err) ||
        find_range(&range, has_range ? words->items[0] : "", err) ||
        (options->fetch && tl_store_exchange(&repository, "fetch", options->fetch, err)) ||
        add_runs(options, &repository, err) ||
        (measures && tl_history_measure(&range, settings, options->again, err)) ||
        (options->push && tl_store_exchange(&repository, "push", options->push, err)))
        return err->code;
    bool only_stores = (options->runs.count || options->push) && !words->count &&
                       !options->format && !options->out;
    return only_stores ? 0 : show(options, &range, err);
}

static int history(void *ctx, const tl_arguments *arguments, tally_error *err)
{
    history_options *options = ctx;
    tl_judging *judging = &options->settings.judging;
    tl_arena arena = {0};
    tl_strings margins = {0};
    TL_APPEND(&arena, &margins, STEP_MARGIN);
    TL_EACH(margin, &judging->margins)
        TL_APPEND(&arena, &margins, *margin);
    judging->margins = margins;
    options->settings.arguments = arguments->command;
    tl_judging rules = *judging;
    bool refused =
        check_form(options, &arguments->words, err) || tl_judging_start(&rules, "", "", err);
    int status = refused ? err->code : run_history(options, &arguments->words, &rules, err);
    tl_arena_free(&rules.comparison.arena);
    tl_arena_free(&arena);
    return status;
}

const tl_command tl_history_command = {
    .name = "history",
    .summary = "Measure a range of commits, and show where each benchmark changed",
    .usage = "[BASE..HEAD] [--build 'COMMAND' BINARY] [FLAGS] [-- ITS_OWN_ARGUMENTS...]\n"
             "--add RUN [FLAGS]",
    .details = "It follows first parents, and keeps the figures in git notes, " TL_NOTES_REF ".\n"
               "With --build, it measures the commits that have none yet. --label also chooses\n"
               "which figures are shown. Exit status: 0, or 2 for bad input.",
    .flags = flags,
    .options_size = sizeof(history_options),
    .most_words = 2,
    .run = history};
