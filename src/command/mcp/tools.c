#include "command/mcp/tools.h"

#include "command/compare/compare.h"
#include "command/export/comparison.h"
#include "command/load/read.h"
#include "command/top/locate.h"
#include "core/base/format.h"
#include "core/json/write.h"
#include "core/view/findings.h"
#include "core/view/pattern.h"
#include "core/view/text.h"
#include <stdlib.h>
#include <string.h>

enum { USUAL_LIMIT = 50, MOST_PARAMETERS = 8 };
#define SECTIONS                                                                                 \
    "spans, tasks, queues, locks, gauges, threads, process, benchmarks, totals, metrics, heap, " \
    "cpu or warnings"
#define RUN "a run's file, or the pid of a program started with TALLY_OUT and TALLY_INTERVAL"

typedef struct call {
    json_t *arguments;
    tl_run runs[2];
    tl_page page; /* the answer */
    json_t *data; /* the same for programs, if there is such a form */
    tally_error err;
} call;

typedef struct parameter {
    const char *name, *type, *description;
    bool required;
} parameter;

typedef struct tool {
    const char *name, *description;
    int (*run)(call *c);
    parameter parameters[MOST_PARAMETERS + 1];
} tool;

static const char *text_of(const call *c, const char *name)
{
    return json_string_value(json_object_get(c->arguments, name));
}

static bool flag_of(const call *c, const char *name)
{
    return json_is_true(json_object_get(c->arguments, name));
}

static uint64_t limit_of(const call *c)
{
    const json_t *limit = json_object_get(c->arguments, "limit");
    return limit ? (uint64_t)json_integer_value(limit) : USUAL_LIMIT;
}

static int load(call *c, const char *parameter_name, tl_run *run)
{
    char path[PATH_MAX];
    pid_t pid;
    int status = tl_live_locate(text_of(c, parameter_name), path, &pid, &c->err);
    return status ? status : tl_run_load(path, run, &c->err);
}

static json_t *to_json(const tl_shape *shape, const void *object)
{
    tl_text text = {0};
    tl_json_write(&text, shape, object);
    json_t *json = json_loads(tl_text_string(&text), 0, NULL);
    tl_text_free(&text);
    return json;
}

static int report(call *c)
{
    tl_view view = {.limit = limit_of(c),
                    .sort = text_of(c, "sort"),
                    .focus = text_of(c, "focus"),
                    .metric = text_of(c, "metric"),
                    .flat = flag_of(c, "flat"),
                    .threads = flag_of(c, "threads"),
                    .calls = flag_of(c, "calls")};
    int status = load(c, "run", c->runs);
    if (status || (status = tl_view_check(&view, c->runs, &c->err)))
        return status;
    if (tl_run_is_live(c->runs))
        tl_page_line(&c->page, TL_PLAIN, 0,
                     "This is the latest snapshot of a program that is running.");
    tl_report_text(&c->page, c->runs, &view);
    return 0;
}

static int bottlenecks(call *c)
{
    int status = load(c, "run", c->runs);
    if (status)
        return status;
    tl_strings findings = tl_find_bottlenecks(&c->page.scratch, c->runs);
    TL_EACH(finding, &findings)
        tl_text_format(&c->page.text, "%s\n", tl_page_visible(&c->page, *finding));
    if (!findings.count)
        tl_text_put(&c->page.text,
                    tl_flow_is_empty(&c->runs->profile.flow)
                        ? "This run has no queues or locks; use <tally/flow.h>, or `tally record "
                          "--locks`.\n"
                        : "No queue or lock stands out; `report` shows where the time goes.\n");
    return 0;
}

/* Histograms are long, and the percentiles beside them say the same. Nested lists are cut short. */
static void trim(json_t *json, size_t limit)
{
    const char *key;
    json_t *value;
    size_t index;
    json_object_del(json, "histogram");
    json_object_foreach(json, key, value)
    {
        while (strcmp(key, "history") != 0 && json_array_size(value) > limit)
            json_array_remove(value, json_array_size(value) - 1);
        trim(value, limit);
    }
    json_array_foreach(json, index, value)
    {
        trim(value, limit);
    }
}

/* A span's parent is an index, so each row is given its own. */
static json_t *choose_rows(const call *c, json_t *all, size_t *matched)
{
    const char *pattern = text_of(c, "name");
    json_t *rows = json_array(), *row;
    size_t index;
    json_array_foreach(all, index, row)
    {
        const char *name = json_string_value(json_object_get(row, "name"));
        if ((pattern && !tl_patterns_admit(pattern, name ? name : "")) || ++*matched > limit_of(c))
            continue;
        if (json_object_get(row, "parent"))
            json_object_set_new(row, "index", json_integer((json_int_t)index));
        json_array_append(rows, row);
    }
    return rows;
}

static int query(call *c)
{
    int status = load(c, "run", c->runs);
    if (status)
        return status;
    const char *name = text_of(c, "section");
    json_t *whole = to_json(&tl_run_shape, c->runs), *section = json_object_get(whole, name);
    size_t matched = 0;
    if (section) {
        c->data = json_pack("{sb}", "live", tl_run_is_live(c->runs));
        json_t *part =
            json_is_array(section) ? choose_rows(c, section, &matched) : json_incref(section);
        trim(part, TL_MAX(limit_of(c), (uint64_t)TL_KEPT_CALLS));
        json_object_set_new(c->data, name, part);
        if (json_is_array(section))
            json_object_set_new(c->data, "left_out",
                                json_integer((json_int_t)(matched - json_array_size(part))));
    }
    json_decref(whole);
    return section
               ? 0
               : tl_fail(&c->err, ENOENT, "this run has no '%s'; a run may have " SECTIONS, name);
}

static int compare(call *c)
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
        tl_comparison_text(&c->page, &comparison);
        c->data = to_json(&tl_comparison_shape, &comparison);
    }
    tl_arena_free(&comparison.arena);
    return status;
}

static const tool tools[] = {
    {"report",
     "A tally run as text: its benchmarks, spans, queues, locks, tasks, threads and allocation "
     "sites, and its bottleneck in words. Start here.",
     report,
     {{"run", "string", RUN, true},
      {"focus", "string", "only these spans and what they call, as in 'parse*,-lex'", false},
      {"sort", "string", "total, self, calls, mean, max, name, or a percentile such as p99", false},
      {"metric", "string", "show and sort spans by this metric alone", false},
      {"flat", "boolean", "list spans by name, not as a tree", false},
      {"threads", "boolean", "show each thread apart", false},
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
      {"name", "string", "only rows whose names match, as in 'parse*,-lex'", false},
      {"limit", "integer", "rows in each list (50)", false}}},
    {"compare",
     "Whether a run got worse: a verdict (worse, better, same or unsure) for each figure that two "
     "runs share.",
     compare,
     {{"old", "string", RUN, true}, {"new", "string", RUN, true}}},
};

static json_t *schema_of(const tool *t)
{
    json_t *properties = json_object(), *required = json_array();
    for (const parameter *p = t->parameters; p->name; p++) {
        json_object_set_new(properties, p->name,
                            json_pack("{ssss}", "type", p->type, "description", p->description));
        if (p->required)
            json_array_append_new(required, json_string(p->name));
    }
    return json_pack("{sssososb}", "type", "object", "properties", properties, "required", required,
                     "additionalProperties", false);
}

json_t *tl_tools_list(void)
{
    json_t *list = json_array();
    for (const tool *t = tools; t < tools + TL_COUNT(tools); t++)
        json_array_append_new(list,
                              json_pack("{sssssos{sbsb}}", "name", t->name, "description",
                                        t->description, "inputSchema", schema_of(t), "annotations",
                                        "readOnlyHint", true, "openWorldHint", false));
    return json_pack("{so}", "tools", list);
}

static bool has_type(const json_t *value, const char *type)
{
    return *type == 's'   ? json_is_string(value)
           : *type == 'b' ? json_is_boolean(value)
                          : json_integer_value(value) > 0;
}

static int check_arguments(const tool *t, call *c)
{
    const char *key;
    json_t *value;
    json_object_foreach(c->arguments, key, value)
    {
        const parameter *p = t->parameters;
        while (p->name && strcmp(p->name, key) != 0)
            p++;
        if (!p->name)
            return tl_fail(&c->err, EINVAL, "%s takes no '%s'; tools/list has its arguments",
                           t->name, key);
        if (!has_type(value, p->type))
            return tl_fail(&c->err, EINVAL, "'%s' must be a %s%s", key,
                           *p->type == 'i' ? "positive " : "", p->type);
    }
    for (const parameter *p = t->parameters; p->name; p++)
        if (p->required && !json_object_get(c->arguments, p->name))
            return tl_fail(&c->err, EINVAL, "%s needs '%s': %s", t->name, p->name, p->description);
    return 0;
}

static json_t *result_of(call *c, int status)
{
    char *dumped = c->data && !c->page.text.length
                       ? json_dumps(c->data, JSON_COMPACT | JSON_REAL_PRECISION(15))
                       : NULL;
    const char *text = status   ? tl_page_visible(&c->page, c->err.message)
                       : dumped ? dumped
                                : tl_text_string(&c->page.text);
    json_t *result = json_pack("{s[{ssss}]sbso*}", "content", "type", "text", "text", text,
                               "isError", status != 0, "structuredContent", c->data);
    free(dumped);
    return result;
}

json_t *tl_tools_call(const char *name, json_t *arguments)
{
    const tool *t = tools;
    while (t < tools + TL_COUNT(tools) && strcmp(t->name, name) != 0)
        t++;
    if (t == tools + TL_COUNT(tools))
        return NULL;
    call c = {.arguments = arguments};
    int status = check_arguments(t, &c);
    json_t *result = result_of(&c, status ? status : t->run(&c));
    tl_page_free(&c.page);
    tl_run_free(&c.runs[0]);
    tl_run_free(&c.runs[1]);
    return result;
}
