#include "command/mcp/tools.h"

#include "command/compare/compare.h"
#include "command/export/comparison.h"
#include "command/export/put.h"
#include "command/export/request.h"
#include "command/top/locate.h"
#include "core/base/strings.h"
#include "core/view/narrow.h"
#include "core/view/pattern.h"
#include "core/view/text.h"
#include <math.h>
#include <string.h>

enum { USUAL_LIMIT = 50 };
#define SECTIONS                                                                                 \
    "spans, tasks, queues, locks, gauges, threads, process, benchmarks, totals, metrics, heap, " \
    "cpu, wall, exact or warnings"
#define RUN \
    "a run's file, or the pid of a program under `tally record --interval` or TALLY_INTERVAL"

typedef struct tool_call {
    /* The arguments. */
    const char *run, *old, *new, *section, *name;
    tl_report_request request;

    tl_document document; /* `run` or `new` */
    tl_run old_run;
    tl_printer printer; /* the answer */
    tl_text data;       /* the same as JSON, if it has such a form */
    tally_error err;
} tool_call;

/* Its parameters are described as a command's flags are, with their values in a tool_call. */
typedef struct tool {
    const char *name, *description;
    int (*run)(tool_call *c);
    const tl_flag *parameters;
    size_t required; /* how many: they come first, and are strings */
} tool;

static int load(tool_call *c, const char *word, tl_run *run)
{
    char path[PATH_MAX];
    pid_t pid;
    int status = tl_live_locate(word, path, &pid, &c->err);
    return status ? status : tl_run_load(path, run, &c->err);
}

static int report(tool_call *c)
{
    const tl_export_format *format = tl_request_check(&c->printer.scratch, &c->request, &c->err);
    int status = format ? load(c, c->run, &c->document.run) : -EINVAL;
    if (status)
        return status;
    if (tl_run_is_live(&c->document.run))
        tl_printer_line(&c->printer, TL_PLAIN, 0,
                        "This is the latest snapshot of a program that is running.");
    return tl_request_answer(&c->printer, &c->document, format, &c->request, &c->err);
}

static int bottlenecks(tool_call *c)
{
    tl_run *run = &c->document.run;
    int status = load(c, c->run, run);
    if (status)
        return status;
    tl_strings findings = tl_find_bottlenecks(&c->printer.scratch, run);
    TL_EACH(finding, &findings)
        tl_text_format(&c->printer.text, "%s\n", tl_printer_visible(&c->printer, *finding));
    if (!findings.count)
        tl_text_put(&c->printer.text,
                    tl_flow_is_empty(&run->profile.flow)
                        ? "This run has no queues or locks; use <tally/flow.h>, or `tally record "
                          "--locks`.\n"
                        : "No queue or lock stands out; `report` shows where the time goes.\n");
    return 0;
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
                  value->items.items->type == TL_JSON_OBJECT && !tl_is_one_of(value->key, whole);
    tl_text_put(out, is_array ? "[" : "{");
    for (size_t i = 0; i < (is_cut ? limit : value->items.count); i++)
        if (!tl_is_one_of(value->items.items[i].key, dropped))
            put_trimmed(out, &value->items.items[i], limit);
    tl_text_put(out, is_array ? "]" : "}");
    if (is_cut && value->key)
        tl_text_format(out, ",\"%s_left_out\":%zu", value->key, value->items.count - limit);
}

/* A span's parent is an index, so each row is given its own. */
static void put_rows(tool_call *c, const tl_json *all)
{
    size_t matched = 0, limit = c->request.view.limit;
    tl_put_json(&c->data, all->key, "[");
    TL_EACH(row, &all->items) {
        const char *name = row->string ? row->string : tl_json_member(row, "name")->string;
        if ((c->name && !tl_patterns_admit(c->name, name ? name : "")) || ++matched > limit)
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
    size_t matched = 0, limit = c->request.view.limit;
    TL_EACH(item, &all->items)
        if ((!c->name || tl_patterns_admit(c->name, item->key)) && ++matched <= limit)
            TL_APPEND(&c->printer.scratch, &chosen.items, *item);
    put_trimmed(&c->data, &chosen, limit);
    if (matched > chosen.items.count)
        tl_text_format(&c->data, ",\"left_out\":%zu", matched - chosen.items.count);
}

static int query(tool_call *c)
{
    static const char *const profiles[] = {"heap", "cpu", "wall", "exact", NULL};
    tl_run *run = &c->document.run;
    int status = load(c, c->run, run);
    if (status)
        return status;
    const char *name = c->section;
    if (tl_is_one_of(name, profiles) && c->name)
        tl_run_focus(run, c->name);
    tl_text file = {0};
    tl_json_write(&file, &tl_run_shape, run);
    tl_scanner scanner = tl_scan_start(tl_text_string(&file));
    const tl_json saved = tl_json_read(&scanner, &c->printer.scratch),
                  *section = tl_json_member(&saved, name);
    tl_text_put(&c->data, "{");
    tl_put_json_boolean(&c->data, "live", tl_run_is_live(run));
    if (section->type == TL_JSON_ARRAY)
        put_rows(c, section);
    else if (section->type == TL_JSON_OBJECT && !tl_is_one_of(name, profiles))
        put_figures(c, section);
    else
        put_trimmed(&c->data, section, c->request.view.limit);
    tl_text_put(&c->data, "}");
    c->data.failed |= file.failed;
    tl_text_free(&scanner.string);
    tl_text_free(&file);
    if (section->type == TL_JSON_ABSENT)
        return tl_fail(&c->err, ENOENT, "this run has no '%s'; a run may have " SECTIONS, name);
    if (section->type < TL_JSON_ARRAY && c->name)
        return tl_fail(&c->err, EINVAL, "'%s' is one value and has no rows; leave out 'name'",
                       name);
    return 0;
}

static int compare(tool_call *c)
{
    tl_run *old = &c->old_run, *new = &c->document.run;
    tl_comparison comparison;
    tl_comparison_init(&comparison);
    comparison.old_name = c->old;
    comparison.new_name = c->new;
    int status = load(c, c->old, old);
    status = status ? status : load(c, c->new, new);
    status = status ? status : tl_compare(&comparison, old, new, &(tl_policy){0}, NULL, &c->err);
    if (!status) {
        tl_compare_explain(&comparison, old, new);
        tl_comparison_text(&c->printer, &comparison);
        tl_json_write(&c->data, &tl_comparison_shape, &comparison);
    }
    tl_arena_free(&comparison.arena);
    return status;
}

#define STRING(name, description) TL_FLAG(tool_call, #name, TEXT, name, NULL, description)

static const tl_flag of_report[] = {STRING(run, RUN),
                                    TL_FLAGS(tool_call, request.browsing, tl_browsing_flags),
                                    TL_FLAGS(tool_call, request.slice, tl_slice_flags),
                                    TL_FLAGS(tool_call, request.view, tl_view_flags),
                                    {0}};
static const tl_flag of_bottlenecks[] = {STRING(run, RUN), {0}};
static const tl_flag of_query[] = {
    STRING(run, RUN),
    STRING(section, SECTIONS),
    STRING(name,
           "only rows whose names match, or stacks that pass through one, as in 'parse*,-lex'"),
    TL_FLAG(tool_call, "limit", COUNT, request.view.limit, NULL, "rows in each list (50)"),
    {0}};
static const tl_flag of_compare[] = {STRING(old, RUN), STRING(new, RUN), {0}};

static const tool tools[] = {
    {"report",
     "A tally run as text: its benchmarks, spans, CPU time, waits, locks, queues, allocation sites "
     "and what grows, and its bottleneck in words. Start here. The arguments are the flags of "
     "`tally report`. The usual limit is 50, and a time S is written as in '2.5' or '300ms'.",
     report, of_report, 1},
    {"bottlenecks",
     "Where a concurrent program waits, in words: the queue that is full or keeps growing, and the "
     "lock that costs most.",
     bottlenecks, of_bottlenecks, 1},
    {"query", "The exact figures of one section of a run, as JSON. Times are in nanoseconds.",
     query, of_query, 2},
    {"compare",
     "Whether a run got worse: a verdict (worse, better, same or unsure) for each figure that two "
     "runs share.",
     compare, of_compare, 2},
};

static const char *const type_names[] = {
    [TL_FLAG_SWITCH] = "boolean", [TL_FLAG_TEXT] = "string", [TL_FLAG_COUNT] = "integer"};

typedef TL_LIST(tl_flag) parameter_list;

/* A parameter has an underscore where its flag has a hyphen. */
static void list_parameters(tl_arena *arena, const tl_flag *flags, size_t offset,
                            parameter_list *list)
{
    for (; flags->name || flags->table; flags++) {
        if (flags->table) {
            list_parameters(arena, flags->table, offset + flags->offset, list);
            continue;
        }
        char *name = (char *)tl_arena_copy(arena, flags->name);
        for (char *hyphen; (hyphen = strchr(name, '-'));)
            *hyphen = '_';
        TL_APPEND(arena, list,
                  {name, flags->type, offset + flags->offset,
                   .help = tl_joined(arena, flags->placeholder, ": ", flags->help)});
    }
}

void tl_tools_list(tl_text *out)
{
    tl_arena arena = {0};
    tl_put_json(out, "tools", "[");
    for (const tool *t = tools; t < tools + TL_COUNT(tools); t++) {
        parameter_list parameters = {0};
        list_parameters(&arena, t->parameters, 0, &parameters);
        tl_put_json(out, NULL, "{");
        tl_put_json_string(out, "name", t->name);
        tl_put_json_string(out, "description", t->description);
        tl_put_json(out, "inputSchema", "{\"type\":\"object\",\"properties\":{");
        TL_EACH(p, &parameters) {
            tl_put_json(out, p->name, "{");
            tl_put_json_string(out, "type", type_names[p->type]);
            tl_put_json_string(out, "description", p->help);
            tl_text_put(out, "}");
        }
        tl_text_put(out, "},\"required\":[");
        for (size_t i = 0; i < t->required; i++)
            tl_put_json_string(out, NULL, t->parameters[i].name);
        tl_text_put(out, "],\"additionalProperties\":false},"
                         "\"annotations\":{\"readOnlyHint\":true,\"openWorldHint\":false}}");
    }
    tl_text_put(out, "]");
    out->failed |= arena.failed;
    tl_arena_free(&arena);
}

/* Returns false if the argument is of the wrong type. A time, an id or a percentile is a string,
 * but a client is apt to send a number. */
static bool store(tool_call *c, const tl_flag *parameter, const tl_json *argument)
{
    void *value = (char *)c + parameter->offset;
    double number = argument->number;
    if (parameter->type == TL_FLAG_TEXT && argument->string)
        *(const char **)value = argument->string;
    else if (parameter->type == TL_FLAG_TEXT && argument->type == TL_JSON_NUMBER)
        *(const char **)value =
            tl_arena_format(&c->printer.scratch, "%.*s", (int)argument->length, argument->start);
    else if (parameter->type == TL_FLAG_COUNT && number >= 1 && number == floor(number))
        *(uint64_t *)value = (uint64_t)fmin(number, UINT32_MAX);
    else if (parameter->type == TL_FLAG_SWITCH && argument->type == TL_JSON_TRUE)
        *(bool *)value = true;
    else
        return parameter->type == TL_FLAG_SWITCH && argument->type == TL_JSON_FALSE;
    return true;
}

static int take_arguments(tool_call *c, const tool *t, const tl_json *arguments)
{
    parameter_list parameters = {0};
    list_parameters(&c->printer.scratch, t->parameters, 0, &parameters);
    TL_EACH(argument, &arguments->items) {
        const tl_flag *p = TL_FIND(&parameters, argument->key);
        if (!p)
            return tl_fail(&c->err, EINVAL, "%s takes no '%s'; tools/list has its arguments",
                           t->name, argument->key);
        if (!store(c, p, argument))
            return tl_fail(&c->err, EINVAL, "'%s' must be a %s%s", p->name,
                           p->type == TL_FLAG_COUNT ? "positive " : "", type_names[p->type]);
    }
    for (const tl_flag *p = t->parameters; p < t->parameters + t->required; p++)
        if (tl_json_member(arguments, p->name)->type == TL_JSON_ABSENT)
            return tl_fail(&c->err, EINVAL, "%s needs '%s': %s", t->name, p->name, p->help);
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
    tool_call c = {.request.view.limit = USUAL_LIMIT};
    int status = take_arguments(&c, t, arguments);
    put_result(out, &c, status ? status : t->run(&c));
    tl_text_free(&c.data);
    tl_printer_free(&c.printer);
    tl_run_free(&c.document.run);
    tl_run_free(&c.old_run);
    return true;
}
