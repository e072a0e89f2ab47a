/* tally bisect */
#include "command/cli/bisect_search.h"
#include "command/cli/commands.h"
#include "command/export/put.h"
#include "core/base/strings.h"

static const tl_flag flags[] = {
    TL_FLAGS(tl_ab_settings, recipe, tl_build_flags),
    TL_FLAG(tl_ab_settings, "commands", SWITCH, of_commands, NULL,
            "measure a whole command, in place of BINARY"),
    TL_FLAGS(tl_ab_settings, judging, tl_judging_flags),
    TL_FLAGS(tl_ab_settings, bench, tl_bench_flags),
    TL_FLAGS(tl_ab_settings, whole, tl_commands_flags),
    {0},
};

/* As JSON, the answer is a comparison with some more keys, so `tally report` opens it too. */
typedef struct bisect_json {
    const char *commit, *subject, *base;
    tl_strings unmeasured;
    bool gradual, more;
    uint64_t builds;
    tl_comparison comparison;
} bisect_json;

static const tl_field json_fields[] = {
    TL_FIELD(bisect_json, commit, TL_STRING, TL_ALWAYS),
    TL_FIELD(bisect_json, subject, TL_STRING),
    TL_FIELD(bisect_json, base, TL_STRING),
    TL_FIELD(bisect_json, unmeasured, TL_STRINGS, TL_ALWAYS),
    TL_FIELD(bisect_json, gradual, TL_BOOLEAN, TL_ALWAYS),
    TL_FIELD(bisect_json, more, TL_BOOLEAN, TL_ALWAYS),
    TL_FIELD(bisect_json, builds, TL_INTEGER),
    TL_FIELD(bisect_json, comparison, TL_EMBEDDED, TL_OPTIONAL, &tl_comparison_shape),
};
static const tl_shape json_shape = TL_SHAPE(bisect_json, json_fields);

static void write_json(tl_printer *printer, const tl_bisection *search, bool with_runs)
{
    const tl_commit *found = search->found;
    bisect_json json = {.commit = found ? found->id : NULL,
                        .subject = found ? found->subject : NULL,
                        .base = search->base->id,
                        .gradual = search->gradual,
                        .more = search->more,
                        .builds = search->builds,
                        .comparison = search->ab.judging.comparison};
    TL_EACH(commit, &search->skipped)
        TL_APPEND(&printer->scratch, &json.unmeasured, commit->id);
    json.comparison.old_run = with_runs ? search->ab.runs[0] : NULL;
    json.comparison.new_run = with_runs ? search->ab.runs[1] : NULL;
    tl_json_write(&printer->text, &json_shape, &json);
}

/* The answer first, and then whatever qualifies it. */
static tl_strings conclusions(tl_arena *arena, const tl_bisection *search)
{
    const tl_commit *found = search->found;
    tl_strings lines = {0};
    if (!found) {
        TL_APPEND(arena, &lines,
                  search->ab.judging.comparison.failed.count
                      ? "No benchmark that runs is worse, but one fails to run. Use `git bisect "
                        "run` to find where that began, or end the range before it."
                      : "No benchmark is worse at the end of this range than at its start.");
        return lines;
    }
    TL_APPEND_FORMAT(arena, &lines, "First worse: %s", found->id);
    TL_APPEND_FORMAT(arena, &lines, "%s (%s, %.10s)", found->subject, found->author, found->date);
    if (search->gradual)
        TL_APPEND(arena, &lines,
                  "Its own change is within the margins. It is where several small ones add up to "
                  "more, and `tally history` shows them all.");
    if (search->skipped.count)
        TL_APPEND_FORMAT(arena, &lines,
                         "The cause may also lie in what comes just before it and could not be "
                         "measured: %s%s.",
                         tl_commit_revision(arena, search->skipped.items).name,
                         search->skipped.count > 1
                             ? tl_arena_format(arena, " and %zu more", search->skipped.count - 1)
                             : "");
    if (search->is_merge)
        TL_APPEND_FORMAT(arena, &lines,
                         "It is a merge. To search what it brought in, bisect %.*s^1...%.*s^2.",
                         TL_SHORT_ID, found->id, TL_SHORT_ID, found->id);
    if (search->more)
        TL_APPEND_FORMAT(arena, &lines,
                         "Something got worse after it too. To find that, bisect %.*s..%.*s.",
                         TL_SHORT_ID, found->id, TL_SHORT_ID,
                         search->commits.items[search->commits.count - 1].id);
    return lines;
}

/* A table has no place for the conclusions. */
static void write_answer(tl_printer *printer, const void *answer, const tl_export_format *format,
                         bool is_saved)
{
    const tl_bisection *search = answer;
    if (!format) {
        write_json(printer, search, is_saved);
        return;
    }
    tl_strings lines = conclusions(&printer->scratch, search);
    for (size_t i = 0; format == &tl_export_as_markdown && i < lines.count; i++)
        tl_markdown_put(&printer->text, i ? "" : "## ", lines.items[i], "\n\n");
    format->write_comparison(printer, &search->ab.judging.comparison);
    if (format != &tl_export_as_text)
        return;
    tl_printer_gap(printer);
    TL_EACH(line, &lines)
        tl_printer_line(printer, line == lines.items ? TL_BOLD : TL_PLAIN, 0, "%s", *line);
}

static int check_form(const tl_ab_settings *settings, tally_error *err)
{
    if (!settings->recipe.command)
        return tl_fail(err, EINVAL,
                       "say how to build: tally bisect GOOD..BAD --build 'COMMAND' BINARY");
    if (tl_ab_check_flags(settings, err))
        return err->code;
    if (settings->bench.list)
        return tl_fail(err, EINVAL, "the program's own --list prints the names; drop it here");
    if (!tl_compare_text(settings->judging.format, "html") ||
        (settings->judging.out && !tl_compare_text(strrchr(settings->judging.out, '.'), ".html")))
        return tl_fail(err, EINVAL, "for a page, save the answer as JSON, and use `tally report`");
    return 0;
}

static int bisect(void *ctx, const tl_arguments *arguments, tally_error *err)
{
    tl_ab_settings *settings = ctx;
    if (settings->of_commands)
        settings->commands = (tl_strings){arguments->words.items + 1, 1, 1};
    else
        settings->recipe.binary = arguments->words.items[1];
    settings->arguments = arguments->command;
    tl_judging output = settings->judging;
    tl_repository repository;
    tl_bisection search = {0};
    bool failed = check_form(settings, err) || tl_judging_start(&output, "", "", err) ||
                  tl_repository_open(&repository, &output.comparison.arena, err) ||
                  tl_bisect(&search, &repository, arguments->words.items[0], settings, err);
    int status =
        failed ? err->code : tl_judging_answer(&output, write_answer, &search, !search.found, err);
    tl_bisection_close(&search);
    tl_arena_free(&output.comparison.arena);
    return status;
}

const tl_command tl_bisect_command = {
    .name = "bisect",
    .summary = "Find the first commit at which a benchmark got worse, and say why",
    .usage = "GOOD..BAD --build 'COMMAND' BINARY [FLAGS] [-- ITS_OWN_ARGUMENTS...]\n"
             "GOOD..BAD --build 'COMMAND' --commands 'COMMAND' [FLAGS]",
    .details = "It follows first parents, and judges each commit against GOOD as ab would.\n"
               "Exit status: 0 if it found the commit, 1 if nothing is worse, or 2 for bad input.",
    .flags = flags,
    .options_size = sizeof(tl_ab_settings),
    .least_words = 2,
    .most_words = 2,
    .run = bisect};
