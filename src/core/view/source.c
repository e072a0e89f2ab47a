/* Source lines with their costs. A run holds no source, so the files are read now. */
#include "core/base/file.h"
#include "core/base/strings.h"
#include "core/view/browse.h"
#include <sys/stat.h>
#include <time.h>

enum { CONTEXT = 3, USUAL_FUNCTIONS = 50, LARGEST_SOURCE = 64 << 20, LONGEST_LINE = 400 };

typedef struct source_file {
    const char *path; /* where it was found; NULL if it was not */
    tl_strings lines;
    char modified[sizeof "2000-01-01T00:00:00Z"];
} source_file;

typedef struct source_files {
    tl_index paths;
    TL_LIST(source_file) all;
} source_files;

/* A run may name any path, so only a regular file is read. */
static bool read_source(tl_arena *arena, const char *path, source_file *file)
{
    struct stat about;
    struct tm date;
    tl_text text = {0};
    bool is_read = stat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size > 0 &&
                   tl_file_read(path, LARGEST_SOURCE, &text) == 0;
    for (const char *at = tl_text_string(&text); is_read && *at;) {
        size_t length = strcspn(at, "\n"), shown = length - (length && at[length - 1] == '\r');
        TL_APPEND(
            arena, &file->lines,
            tl_arena_format(arena, "%.*s", (int)tl_utf8_cut(at, TL_MIN(shown, LONGEST_LINE)), at));
        at += length + (at[length] == '\n');
    }
    tl_text_free(&text);
    if (is_read && gmtime_r(&about.st_mtime, &date))
        strftime(file->modified, sizeof file->modified, "%Y-%m-%dT%H:%M:%SZ", &date);
    file->path = is_read ? path : NULL;
    return is_read;
}

/* A file that was built elsewhere is sought from here, by shorter and shorter ends of its path. */
static source_file find_source(source_files *files, const char *path)
{
    size_t before = files->all.count;
    source_file *file = TL_INDEXED(&files->paths, &files->all, path, 0);
    for (const char *end = path; file && files->all.count > before && end; end = tl_past(end, "/"))
        if (read_source(files->paths.arena, end, file))
            break;
    return file ? *file : (source_file){0};
}

static const char *text_at(const source_file *file, uint64_t line)
{
    return line && line <= file->lines.count ? file->lines.items[line - 1] : NULL;
}

static const char *note_on(tl_arena *arena, const source_file *file, const char *recorded,
                           const tl_run *run)
{
    if (!file->path)
        return "The file cannot be read; run this from the top of the source tree.";
    if (file->path != recorded && strcmp(file->path, recorded) != 0)
        return tl_arena_format(arena, "The text is from %s, which may be another version.",
                               file->path);
    if (run->program && run->program->date && strcmp(file->modified, run->program->date) > 0)
        return "The file has changed since it was measured, so the lines may not match.";
    return NULL;
}

/* Adds the lines without a cost that lie near `*shown`, the last so far, or near `next`. */
static void add_context(tl_arena *arena, tl_source_listing *listing, const source_file *file,
                        uint64_t *shown, uint64_t next, bool *has_gap)
{
    uint64_t from = *shown;
    for (uint64_t line = from + 1; line < next && text_at(file, line); line++) {
        if (line > from + CONTEXT && next - line > CONTEXT) {
            *has_gap = true;
            line = next - CONTEXT - 1;
            continue;
        }
        TL_APPEND(arena, &listing->rows,
                  {line, .text = text_at(file, line), .follows_gap = *has_gap});
        *has_gap = false;
    }
    *shown = next;
}

static void add_rows(tl_arena *arena, tl_source_listing *listing, const source_file *file,
                     uint64_t first, const tl_line_pairs *pairs)
{
    static const tl_line_cost none;
    uint64_t shown = first ? first - 1 : 0;
    bool has_gap = false;
    TL_EACH(pair, pairs) {
        const tl_line_cost *old = pair->old ? pair->old : &none,
                           *new = pair->new ? pair->new : &none;
        if (new->line && (shown || first))
            add_context(arena, listing, file, &shown, new->line, &has_gap);
        shown = new->line ? new->line : shown;
        TL_APPEND(arena, &listing->rows,
                  {new->line, old->line, new->self, new->total, old->total,
                   pair->new ? new->text : old->text, has_gap});
        has_gap = false;
    }
    /* A line at the margin ends the function, and what follows is another's. */
    for (uint64_t line = shown; shown && line < shown + CONTEXT && text_at(file, line + 1) &&
                                strchr(" \t#", *text_at(file, line));
         line++)
        TL_APPEND(arena, &listing->rows, {line + 1, .text = text_at(file, line + 1)});
}

typedef struct source_lister {
    tl_arena *arena;
    const tl_run *run;
    source_files files;
    tl_source_listings *listings;
} source_lister;

/* The same function on the old side: of its namesakes, the one whose file has the same name. */
static tl_function_costs *find_old(const tl_browsed *old, const tl_functions_costs *found,
                                   const tl_tree_function *function)
{
    tl_function_costs *best = NULL;
    TL_EACH(costs, found) {
        const tl_tree_function *was = &old->tree.functions.items[costs->function];
        if (strcmp(was->name, function->name) == 0 &&
            (!best || !strcmp(tl_base_name(was->file), tl_base_name(function->file))))
            best = costs;
    }
    return best;
}

static void list_function(source_lister *l, const tl_browsed *profile, tl_function_costs *costs,
                          const tl_browsed *old, tl_function_costs *old_costs)
{
    const tl_tree_function *function = &profile->tree.functions.items[costs->function];
    const tl_tree_function *was =
        old_costs ? &old->tree.functions.items[old_costs->function] : function;
    source_file file = find_source(&l->files, function->file);
    source_file old_file = was->file ? find_source(&l->files, was->file) : file;
    tl_source_listing listing = {profile->within,
                                 function->name,
                                 function->file,
                                 profile->column->metric,
                                 profile->column->unit,
                                 note_on(l->arena, &file, function->file, l->run),
                                 profile->column->estimated,
                                 .compared = old,
                                 .total = costs->total,
                                 .old_total = old_costs ? old_costs->total : 0};
    tl_line_costs old_lines = old_costs ? old_costs->lines : (tl_line_costs){0};
    TL_EACH(line, &costs->lines)
        line->text = text_at(&file, line->line);
    /* One path for both sides has, at best, the new side's text. */
    TL_EACH(line, &old_lines)
        line->text =
            tl_known_to_differ(file.path, old_file.path) ? text_at(&old_file, line->line) : NULL;
    tl_line_pairs pairs =
        tl_lines_align(l->arena, &old_lines, &costs->lines, (int64_t)(function->line - was->line));
    add_rows(l->arena, &listing, &file, function->line, &pairs);
    TL_APPEND(l->arena, l->listings, listing);
}

static const tl_browsed *counterpart(const tl_browsed_list *olds, const tl_browsed *profile)
{
    TL_EACH(old, olds)
        if (tl_compare_text(old->within, profile->within) == 0)
            return old;
    return NULL;
}

/* A pattern such as "*" means the user's own code; a library's function must be named. Returns how
 * many functions the patterns name. */
static size_t list_profile(source_lister *l, const tl_browsed *profile, const tl_browsed *old,
                           const char *patterns, size_t limit)
{
    enum { MOST_CANDIDATES = 2000 };
    tl_functions_costs found =
        tl_functions_named(&profile->tree, profile->column, patterns, MOST_CANDIDATES);
    tl_functions_costs before = {0};
    if (old)
        before = tl_functions_named(&old->tree, old->column, patterns, MOST_CANDIDATES);
    size_t end = l->listings->count + limit;
    TL_EACH(costs, &found) {
        const tl_tree_function *function = &profile->tree.functions.items[costs->function];
        if (function->file && !(function->is_library && strchr(patterns, '*')) &&
            l->listings->count < end)
            list_function(l, profile, costs, old, find_old(old, &before, function));
    }
    return found.count;
}

/* Spans have no lines, and between two builds exact counts say the most. */
static const char *usual_profile(tl_arena *arena, const tl_run *run, const char *metric,
                                 bool compared)
{
    static const char *const orders[2][3] = {{"cpu", "heap", "exact"}, {"exact", "cpu", "heap"}};
    for (size_t i = 0; i < TL_COUNT(orders[0]); i++) {
        const char *name = orders[compared || run->benchmarks.count][i];
        if (tl_tree_choose(arena, run, name, metric, false, &(tl_tree){0}, NULL) == 0)
            return name;
    }
    return NULL;
}

int tl_source_list(tl_arena *arena, const tl_run *old, const tl_run *run,
                   const tl_browsing *browsing, const tl_view *view, tl_source_listings *listings,
                   tally_error *err)
{
    source_lister l = {arena, run, {.paths.arena = arena}, listings};
    tl_browsed_list profiles = {0}, olds = {0};
    const char *of = browsing->of ? browsing->of : usual_profile(arena, run, view->metric, old);
    int status = tl_browse_choose(arena, run, of, view, true, &profiles, err);
    if (status || arena->failed)
        return status ? status : tl_no_memory(err);
    const tl_browsed *first = profiles.items;
    tl_view alike = {.metric = first->column->metric, .focus = view->focus};
    if (old && (status = tl_browse_choose(arena, old, tl_tree_source_names[first->tree.source],
                                          &alike, true, &olds, err)))
        return status;
    size_t named = 0;
    TL_EACH(profile, &profiles)
        named += list_profile(&l, profile, counterpart(&olds, profile), browsing->source,
                              view->limit ? view->limit : USUAL_FUNCTIONS);
    if (!named)
        return tl_browse_refuse(&profiles, browsing->source, err);
    if (listings->count)
        return 0;
    if (first->tree.source == TL_TREE_SPANS || first->tree.source == TL_TREE_BENCHMARKS)
        return tl_fail(
            err, EINVAL,
            "%s have no source lines; record with --cpu, --heap or --exact, or use --tree",
            tl_tree_source_names[first->tree.source]);
    return tl_fail(err, EINVAL,
                   "'%.100s' has no source lines; compile it with -g, and measure again",
                   browsing->source);
}
