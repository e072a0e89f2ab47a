#include "command/load/read.h"

#include "command/load/from_gbench.h"
#include "core/base/strings.h"
#include "core/json/fill.h"
#include <math.h>

#define GZIP_MAGIC "\x1f\x8b"

typedef enum file_kind { FOREIGN, RUN, COMPARISON, GBENCH } file_kind;

typedef struct file {
    const char *path;
    tl_text text;
    file_kind kind;
    double version;
} file;

static int explain_fault(const file *f, const tl_scanner *scanner, tally_error *err)
{
    size_t line = 1;
    const char *start = tl_text_string(&f->text), *end = start + f->text.length, *at = scanner->at;
    for (const char *next; (next = memchr(start, '\n', (size_t)(at - start))); start = next + 1)
        line++;
    /* Nothing but a piece of one token is left. */
    if (!at[strcspn(at, "\",:]}\n")] && at + strlen(at) == end)
        return tl_fail(err, EINVAL,
                       "'%s' is truncated: it ends at line %zu, before its JSON does; "
                       "copy it again, or measure again",
                       f->path, line);
    return tl_fail(err, EINVAL,
                   "'%s' is not valid JSON: line %zu, column %zu: %s; restore it, or measure again",
                   f->path, line, (size_t)(at - start) + 1, scanner->fault);
}

static int check_end(const file *f, const tl_scanner *scanner, tally_error *err)
{
    if (scanner->fault)
        return explain_fault(f, scanner, err);
    if (scanner->at == f->text.bytes + f->text.length)
        return 0;
    return tl_fail(err, EINVAL,
                   "'%s' has more text after its JSON; give each run a file of its own, and "
                   "combine them with `tally merge`",
                   f->path);
}

static bool latest_is(const tl_scanner *scanner, const char *string)
{
    return strcmp(tl_text_string(&scanner->string), string) == 0;
}

/* Finds out what the file is. Unless `whole`, it stops as soon as it knows. */
static int survey(file *f, bool whole, tally_error *err)
{
    tl_scanner s = tl_scan_start(tl_text_string(&f->text));
    s.lenient = !whole; /* it may turn out to be Google Benchmark's */
    bool known = false, has_benchmarks = false, has_context = false, has_format = false;
    tl_scan_take(&s, "{");
    for (size_t i = 0; !known && tl_scan_member(&s, i); i++) {
        has_benchmarks |= latest_is(&s, "benchmarks");
        has_context |= latest_is(&s, "context");
        if (latest_is(&s, "format") && tl_scan_string(&s)) {
            has_format = true;
            file_kind unless_run = latest_is(&s, TL_COMPARISON_FORMAT) ? COMPARISON : FOREIGN;
            f->kind = latest_is(&s, TL_RUN_FORMAT) ? RUN : unless_run;
        } else if (!latest_is(&s, "version") || !tl_scan_number(&s, &f->version)) {
            tl_scan_skip(&s);
        }
        known = !whole && f->kind != FOREIGN && f->version >= 1;
    }
    if (!has_format && has_benchmarks && has_context)
        f->kind = GBENCH;
    int status = known ? 0 : check_end(f, &s, err);
    tl_text_free(&s.string);
    return status;
}

static int check_version(const file *f, tally_error *err)
{
    int newest = f->kind == RUN ? (int)TL_RUN_VERSION : (int)TL_COMPARISON_VERSION;
    if (!(f->version >= 1) || f->version != floor(f->version))
        return tl_fail(err, EINVAL,
                       "'%s' is damaged: version should be a whole number from 1; restore it, or "
                       "measure again",
                       f->path);
    if (f->version > newest)
        return tl_fail(err, ENOTSUP,
                       "'%s' has format version %g, newer than the %d that tally " TL_VERSION
                       " reads; upgrade tally",
                       f->path, f->version, newest);
    return 0;
}

static int identify(file *f, tally_error *err)
{
    const char *bytes = tl_text_string(&f->text), *first = tl_scan_start(bytes).at;
    if (first == bytes + f->text.length)
        return tl_fail(err, EINVAL, "'%s' is empty; save a run with --out FILE", f->path);
    if (tl_starts_with(bytes, GZIP_MAGIC))
        return tl_fail(err, EINVAL,
                       "'%s' is not a tally run: it is compressed; if it holds one, pipe it "
                       "through zcat and give '-' as the file",
                       f->path);
    if (*first != '{')
        return tl_fail(err, EINVAL,
                       "'%s' is not a tally run, which is a JSON object; save one with --out FILE",
                       f->path);
    int status = survey(f, false, err);
    if (!status && f->kind == FOREIGN)
        return tl_fail(err, EINVAL,
                       "'%s' is JSON, but not a tally run: it lacks \"format\": \"" TL_RUN_FORMAT
                       "\"; save one with --out FILE",
                       f->path);
    return status || f->kind == GBENCH ? status : check_version(f, err);
}

static int fill(file *f, const tl_shape *shape, void *object, tl_arena *arena, tally_error *err)
{
    tl_scanner scanner = tl_scan_start(f->text.bytes);
    tl_filler filler = {0};
    int status =
        object ? tl_fill(&filler, f->path, &scanner, shape, object, arena, err) : tl_no_memory(err);
    tl_filler_free(&filler);
    /* A value that is cut short looks like one of the wrong type, so the syntax speaks first. */
    int syntax = status ? survey(f, true, err) : check_end(f, &scanner, err);
    tl_text_free(&scanner.string);
    return syntax ? syntax : status;
}

static int interpret(file *f, tl_document *document, tally_error *err)
{
    tl_run *run = &document->run;
    if (f->kind == GBENCH)
        return tl_run_from_gbench(run, f->path, f->text.bytes, err);
    if (f->kind == RUN)
        return fill(f, &tl_run_shape, run, &run->arena, err);
    document->comparison = tl_shape_new(&tl_comparison_shape, &run->arena);
    return fill(f, &tl_comparison_shape, document->comparison, &run->arena, err);
}

int tl_document_load(const char *path, tl_document *document, tally_error *err)
{
    file f = {.path = path};
    *document = (tl_document){0};
    tl_run_init(&document->run);
    int status = tl_decode_file(path, TL_LARGEST_RUN, &f.text, err);
    status = status ? status : identify(&f, err);
    status = status ? status : interpret(&f, document, err);
    tl_text_free(&f.text);
    return status;
}

int tl_run_load(const char *path, tl_run *run, tally_error *err)
{
    tl_document document;
    int status = tl_document_load(path, &document, err);
    *run = document.run;
    if (!status && document.comparison)
        return tl_fail(err, EINVAL,
                       "'%s' is a comparison, not a tally run; `tally report` shows it", path);
    return status;
}
