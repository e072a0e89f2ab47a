#include "command/mcp/tools.h"

#include "command/compare/compare.h"
#include "command/export/comparison.h"
#include "command/export/put.h"
#include "command/export/request.h"
#include "command/top/locate.h"
#include "core/view/narrow.h"
#include "core/view/pattern.h"
#include "core/view/text.h"
#include <math.h>
#include <string.h>

enum { USUAL_LIMIT = 50, MOST_PARAMETERS = 20 };
#define SECTIONS                                                                                 \
    "spans, tasks, queues, locks, gauges, threads, process, benchmarks, totals, metrics, heap, " \
    "cpu, wall, exact or warnings"
#define RUN \
    "a run's file, or the pid of a program under `tally record --interval` or TALLY_INTERVAL"

typedef struct tool_call {
    const tl_json *arguments;
    tl_run runs[2];
    tl_printer printer; /* the answer */
    tl_text data;       /* the same as JSON, if it has such a form */
    tally_error err;
} tool_call;

typedef struct parameter {
    const char *name, *type, *description;
    bool required; /* these come first, and are strings */
} parameter;

typedef struct tool {
    const char *name, *description;
    int (*run)(tool_call *c);
    parameter parameters[MOST_PARAMETERS + 1];
} tool;

static const char *text_of(const tool_call *c, const char *name)
{
    return tl_json_member(c->arguments, name)->string;
}

static bool flag_of(const tool_call *c, const char *name)
{
    return tl_json_member(c->arguments, name)->type == TL_JSON_TRUE;
}

static uint64_t limit_of(const tool_call *c)
{
    double limit = tl_json_member(c->arguments, "limit")->number;
    return isnan(limit) ? USUAL_LIMIT : (uint64_t)fmin(limit, UINT32_MAX);
}

static int load(tool_call *c, const char *parameter_name, tl_run *run)
{
    char path[PATH_MAX];
    pid_t pid;
    int status = tl_live_locate(text_of(c, parameter_name), path, &pid, &c->err);
    return status ? status : tl_run_load(path, run, &c->err);
}

static int report(tool_call *c)
{
    const tl_report_request request = {.browsing = {.of = text_of(c, "of"),
                                                    .tree = flag_of(c, "tree"),
                                                    .bottom_up = flag_of(c, "bottom_up"),
                                                    .callers = text_of(c, "callers"),
                                                    .source = text_of(c, "source")},
                                       .view = {.limit = limit_of(c),
                                                .sort = text_of(c, "sort"),
                                                .focus = text_of(c, "focus"),
                                                .metric = text_of(c, "metric"),
                                                .percentiles = text_of(c, "percentiles"),
                                                .flat = flag_of(c, "flat"),
                                                .threads = flag_of(c, "threads"),
                                                .calls = flag_of(c, "calls"),
                                                .spread = flag_of(c, "spread")},
                                       .slice = {text_of(c, "from"), text_of(c, "to"),
                                                 text_of(c, "thread"), text_of(c, "process")}};
    const tl_export_format *format = tl_request_check(&c->printer.scratch, &request, &c->err);
    int status = format ? load(c, "run", c->runs) : -EINVAL;
    if (status)
        return status;
    if (tl_run_is_live(c->runs))
        tl_printer_line(&c->printer, TL_PLAIN, 0,
                        "This is the latest snapshot of a program that is running.");
    tl_document document = {.run = c->runs[0]};
    status = tl_request_answer(&c->printer, &document, format, &request, &c->err);
    c->runs[0] = document.run;
    return status;
}

static int bottlenecks(tool_call *c)
{
    int status = load(c, "run", c->runs);
    if (status)
        return status;
    tl_strings findings = tl_find_bottlenecks(&c->printer.scratch, c->runs);
    TL_EACH(finding, &findings)
        tl_text_format(&c->printer.text, "%s\n", tl_printer_visible(&c->printer, *finding));
    if (!findings.count)
        tl_text_put(&c->printer.text,
                    tl_flow_is_empty(&c->runs->profile.flow)
                        ? "This run has no queues or locks; use <tally/flow.h>, or `tally record "
                          "--locks`.\n"
                        : "No queue or lock stands out; `report` shows where the time goes.\n");
    return 0;
}

static bool is_one_of(const char *key, const char *const *keys)
{
    while (key && *keys && strcmp(key, *keys) != 0)
        keys++;
    return key && *keys;
}

/* Histograms and slices are long, and the figures beside them say the same. Lists of rows are cut
 * short, and then followed by the number left out. A series, a stack or a span's calls stay whole.
 */
static void put_trimmed(tl_text *out, const tl_json *value, size_t limit)
{
    static const char *const dropped[] = {"histogram", "slices", NULL};
    static const char *const whole[] = {"history", "frames", "slowest", "latest", NULL};
    bool is_array = value->type == TL_JSON_ARRAY;
    tl_put_json(out, value->key, "");
    if (value->type < TL_JSON_ARRAY) {
        tl_text_add(out, value->start, value->length);
        return;
    }
    bool is_cut = is_array && value->items.count > limit &&
                  value->items.items->type == TL_JSON_OBJECT && !is_one_of(value->key, whole);
    tl_text_put(out, is_array ? "[" : "{");
    for (size_t i = 0; i < (is_cut ? limit : value->items.count); i++)
        if (!is_one_of(value->items.items[i].key, dropped))
            put_trimmed(out, &value->items.items[i], limit);
    tl_text_put(out, is_array ? "]" : "}");
    if (is_cut && value->key)
        tl_text_format(out, ",\"%s_left_out\":%zu", value->key, value->items.count - limit);
}

/* A span's parent is an index, so each row is given its own. */
static void put_rows(tool_call *c, const tl_json *all)
{
    const char *pattern = text_of(c, "name");
    size_t matched = 0, limit = limit_of(c);
    tl_put_json(&c->data, all->key, "[");
    TL_EACH(row, &all->items) {
        const char *name = row->string ? row->string : tl_json_member(row, "name")->string;
        if ((pattern && !tl_patterns_admit(pattern, name ? name : "")) || ++matched > limit)
            continue;
        put_trimmed(&c->data, row, limit);
        if (tl_json_member(row, "parent")->type != TL_JSON_ABSENT && !c->data.failed) {
            tl_text_truncate(&c->data, c->data.length - strlen("}"));
            tl_text_format(&c->data, ",\"index\":%td}", row - all->items.items);
        }
    }
    tl_text_format(&c->data, "],\"left_out\":%zu", matched - TL_MIN(matched, limit));
}

/* In a section that is a set of figures, such as the totals, each figure is a row. */
static void put_figures(tool_call *c, const tl_json *all)
{
    tl_json chosen = {.key = all->key, .type = all->type};
    size_t matched = 0;
    TL_EACH(item, &all->items)
        if ((!pattern || tl_patterns_admit(pattern, item->key)) && ++matched <= limit_of(c))
            TL_APPEND(&c->printer.scratch, &chosen.items, *item);
    put_trimmed(&c->data, &chosen, limit_of(c));
    if (matched > chosen.items.count)
        tl_text_format(&c->data, ",\"left_out\":%zu", matched - chosen.items.count);
}

static int query(tool_call *c)
{
    static const char *const profiles[] = {"heap", "cpu", "wall", "exact", NULL};
    int status = load(c, "run", c->runs);
    if (status)
        return status;
    const char *name = text_of(c, "section");
    if (is_one_of(name, profiles) && text_of(c, "name"))
        tl_run_focus(c->runs, text_of(c, "name"));
    tl_text file = {0};
    tl_json_write(&file, &tl_run_shape, c->runs);
    tl_scanner scanner = tl_scan_start(tl_text_string(&file));
    const tl_json run = tl_json_read(&scanner, &c->printer.scratch),
                  *section = tl_json_member(&run, name);
    tl_text_put(&c->data, "{");
    tl_put_json_boolean(&c->data, "live", tl_run_is_live(c->runs));
    if (section->type == TL_JSON_ARRAY)
        put_rows(c, section);
    else if (section->type == TL_JSON_OBJECT && !is_one_of(name, profiles))
        put_figures(c, section);
    else
        put_trimmed(&c->data, section, limit_of(c));
    tl_text_put(&c->data, "}");
    c->data.failed |= file.failed;
    tl_text_free(&scanner.string);
    tl_text_free(&file);
    if (section->type == TL_JSON_ABSENT)
        return tl_fail(&c->err, ENOENT, "this run has no '%s'; a run may have " SECTIONS, name);
    if (section->type < TL_JSON_ARRAY && text_of(c, "name"))
        return tl_fail(&c->err, EINVAL, "'%s' is one value and has no rows; leave out 'name'",
                       name);
    return 0;
}

static int compare(tool_call *c)
{
    tl_comparison comparison;
    tl_comparison_init(&comparison);
    comparison.old_name = text_of(c, "old");
    comparison.new_name = text_of(c, "new");
    int status = load(c, "old", &c->runs[0]);
    if (!status && !(status = load(c, "new", &c->runs[1])) &&
        !(status =
              tl_compare(&comparison, &c->runs[0], &c->runs[1], &(tl_policy){0}, NULL, &c->err))) {
        tl_compare_explain(&comparison, &c->runs[0], &c->runs[1]);
        tl_comparison_text(&c->printer, &comparison);
        tl_json_write(&c->data, &tl_comparison_shape, &comparison);
    }
    tl_arena_free(&comparison.arena);
    return status;
}

static const tool tools[] = {
    {"report",
     "A tally run as text: its benchmarks, spans, CPU time, waits, locks, queues, allocation sites "
     "and what grows, and its bottleneck in words. Start here. The arguments are the flags of "
     "`tally report`.",
     report,
     {{"run", "string", RUN, true},
      {"of", "string", "only this: cpu, wall, heap, locks, spans, exact or benchmarks", false},
      {"focus", "string", "only these spans, functions or locks, as in 'parse*,-lex'", false},
      {"sort", "string", "total, self, calls, mean, max, name, or a percentile such as p99", false},
      {"metric", "string", "rank by this metric, such as growth-bytes", false},
      {"tree", "boolean", "show the call tree", false},
      {"bottom_up", "boolean", "show the costliest functions, each with its callers", false},
      {"callers", "string", "show what calls this function, and what it calls", false},
      {"source", "string", "show this function's lines with their costs", false},
      {"from", "string", "only samples from this far into the recording, as in '2.5' or '300ms'",
       false},
      {"to", "string", "only samples up to then", false},
      {"thread", "string", "only samples of these threads, as in 'worker*,4242'", false},
      {"process", "string", "only samples of these processes, by name or id", false},
      {"threads", "boolean", "show each thread apart", false},
      {"flat", "boolean", "list spans by name, not as a tree", false},
      {"percentiles", "string", "of spans' single calls, such as '50,99,99.9'", false},
      {"spread", "boolean", "add spans' standard deviation and minimum", false},
      {"calls", "boolean", "show each span's slowest and latest calls, and what they waited for",
       false},
      {"limit", "integer", "rows in each list (50)", false}}},
    {"bottlenecks",
     "Where a concurrent program waits, in words: the queue that is full or keeps growing, and the "
     "lock that costs most.",
     bottlenecks,
     {{"run", "string", RUN, true}}},
    {"query",
     "The exact figures of one section of a run, as JSON. Times are in nanoseconds.",
     query,
     {{"run", "string", RUN, true},
      {"section", "string", SECTIONS, true},
      {"name", "string",
       "only rows whose names match, or stacks that pass through one, as in 'parse*,-lex'", false},
      {"limit", "integer", "rows in each list (50)", false}}},
    {"compare",
     "Whether a run got worse: a verdict (worse, better, same or unsure) for each figure that two "
     "runs share.",
     compare,
     {{"old", "string", RUN, true}, {"new", "string", RUN, true}}},
};

void tl_tools_list(tl_text *out)
{
    tl_put_json(out, "tools", "[");
    for (const tool *t = tools; t < tools + TL_COUNT(tools); t++) {
        tl_put_json(out, NULL, "{");
        tl_put_json_string(out, "name", t->name);
        tl_put_json_string(out, "description", t->description);
        tl_put_json(out, "inputSchema", "{\"type\":\"object\",\"properties\":{");
        for (const parameter *p = t->parameters; p->name; p++) {
            tl_put_json(out, p->name, "{");
            tl_put_json_string(out, "type", p->type);
            tl_put_json_string(out, "description", p->description);
            tl_text_put(out, "}");
        }
        tl_text_put(out, "},\"required\":[");
        for (const parameter *p = t->parameters; p->required; p++)
            tl_put_json_string(out, NULL, p->name);
        tl_text_put(out, "],\"additionalProperties\":false},"
                         "\"annotations\":{\"readOnlyHint\":true,\"openWorldHint\":false}}");
    }
    tl_text_put(out, "]");
}

static bool has_type(const tl_json *value, const char *type)
{
    if (strcmp(type, "integer") == 0)
        return value->number >= 1 && value->number == floor(value->number);
    if (strcmp(type, "boolean") == 0)
        return value->type == TL_JSON_TRUE || value->type == TL_JSON_FALSE;
    return value->type == TL_JSON_STRING;
}

static int check_arguments(const tool *t, tool_call *c)
{
    TL_EACH(argument, &c->arguments->items) {
        const parameter *p = t->parameters;
        while (p->name && strcmp(p->name, argument->key) != 0)
            p++;
        if (!p->name)
            return tl_fail(&c->err, EINVAL, "%s takes no '%s'; tools/list has its arguments",
                           t->name, argument->key);
        if (!has_type(argument, p->type))
            return tl_fail(&c->err, EINVAL, "'%s' must be a %s%s", p->name,
                           strcmp(p->type, "integer") ? "" : "positive ", p->type);
    }
    for (const parameter *p = t->parameters; p->required; p++)
        if (!text_of(c, p->name))
            return tl_fail(&c->err, EINVAL, "%s needs '%s': %s", t->name, p->name, p->description);
    return 0;
}

static void put_result(tl_text *out, tool_call *c, int status)
{
    if (c->printer.text.failed || c->printer.scratch.failed || c->data.failed)
        status = tl_no_memory(&c->err);
    /* A message is one line. JSON has line breaks only between its tokens. */
    for (size_t i = 0; i < c->data.length; i++)
        if (c->data.bytes[i] == '\n')
            c->data.bytes[i] = ' ';
    const char *text = tl_text_string(c->printer.text.length ? &c->printer.text : &c->data);
    tl_put_json(out, "content", "[{\"type\":\"text\"");
    tl_put_json_string(out, "text",
                       status ? tl_printer_visible(&c->printer, c->err.message) : text);
    tl_text_put(out, "}]");
    tl_put_json_boolean(out, "isError", status);
    if (!status && c->data.length)
        tl_put_json(out, "structuredContent", c->data.bytes);
}

bool tl_tools_call(tl_text *out, const char *name, const tl_json *arguments)
{
    const tool *t = tools;
    while (t < tools + TL_COUNT(tools) && strcmp(t->name, name) != 0)
        t++;
    if (t == tools + TL_COUNT(tools))
        return false;
    tool_call c = {.arguments = arguments};
    int status = check_arguments(t, &c);
    put_result(out, &c, status ? status : t->run(&c));
    tl_text_free(&c.data);
    tl_printer_free(&c.printer);
    tl_run_free(&c.runs[0]);
    tl_run_free(&c.runs[1]);
    return true;
}
