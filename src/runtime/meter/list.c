/* The one syntax for choosing metrics: "time,{instructions,cycles}:uk,cpu/event=0xc0/,x=a/b". */
#include "core/base/format.h"
#include "core/base/memory.h"
#include "core/base/strings.h"
#include "core/run/event_codes.h"
#include "runtime/meter/catalog.h"
#include "runtime/meter/pfm.h"
#include "runtime/meter/pmu.h"
#include <string.h>

#define BLANKS " \t\r\n"
enum { NAME_SIZE = sizeof((tl_metric *)0)->name };

typedef struct list_parser {
    tl_metrics *metrics;
    tally_error *err;
    /* Each ratio's halves, which are looked up once the whole list is known. */
    char halves[TALLY_MAX_METRICS][2][NAME_SIZE];
} list_parser;

/* The traits of what the catalog lacks: a ratio written in the list, or a processor's event. */
static const tl_traits listed_ratio = {.unit = "ratio", .source = TL_FROM_RATIO};
static const tl_traits other_event = {.source = TL_FROM_PERF, .field = TL_NO_FIELD};

static void take_traits(tl_metric *metric, const tl_traits *traits)
{
    metric->traits = traits;
    metric->source = traits->source;
    metric->field = traits->field;
    metric->unit = traits->unit ? traits->unit : "count";
    metric->event.type = traits->event_type;
    metric->event.config[0] = traits->event_config;
}

static bool parse_privilege(const char *letters, tl_privilege *privilege)
{
    if (strcmp(letters, "u") == 0)
        *privilege = TL_USER_ONLY;
    else if (strcmp(letters, "k") == 0)
        *privilege = TL_KERNEL_ONLY;
    else if (strcmp(letters, "uk") == 0 || strcmp(letters, "ku") == 0)
        *privilege = TL_USER_AND_KERNEL;
    else
        return false;
    return true;
}

/* Cuts ":uk" off a name, or "uk" off "pmu/event=1/uk". */
static void take_privilege(char *name, tl_privilege *privilege)
{
    char *colon = strrchr(name, ':'), *slash = strrchr(name, '/');
    if (colon && parse_privilege(colon + 1, privilege))
        *colon = '\0';
    else if (slash && slash != strchr(name, '/') && parse_privilege(slash + 1, privilege))
        slash[1] = '\0';
}

static void set_halves(list_parser *p, tl_metric *metric, const char *top, int length,
                       const char *bottom)
{
    char(*halves)[NAME_SIZE] = p->halves[metric->index];
    tl_format(halves[0], NAME_SIZE, "%.*s", length, top);
    tl_format(halves[1], NAME_SIZE, "%s", bottom);
}

static int parse_ratio(list_parser *p, tl_metric *metric)
{
    char *equals = strchr(metric->name, '='), *slash = strchr(equals, '/');
    if (!slash || slash == equals + 1 || !slash[1] || strchr(slash + 1, '/'))
        return tl_fail(p->err, EINVAL, "'%s' is not a ratio; write NAME=METRIC/METRIC",
                       metric->name);
    set_halves(p, metric, equals + 1, (int)(slash - equals - 1), slash + 1);
    take_traits(metric, &listed_ratio);
    *equals = '\0';
    if (!tl_is_plain_name(metric->name) || tl_catalog_find(metric->name))
        return tl_fail(
            p->err, EINVAL,
            "a ratio cannot be called '%s'; choose a new name of letters, digits and '-'",
            metric->name);
    return 0;
}

static int adopt(list_parser *p, tl_metric *metric, const tl_traits *entry)
{
    bool is_event = entry->source == TL_FROM_PERF ||
                    (entry->source == TL_FROM_RUSAGE && entry->field == TL_SWITCHES);
    if (metric->event.privilege && !is_event)
        return tl_fail(p->err, EINVAL, "'%s' is not a perf event, so it takes no :u or :k; drop it",
                       entry->name);
    if (entry->source == TL_FROM_RUSAGE && metric->event.privilege == TL_USER_ONLY)
        return tl_fail(p->err, EINVAL,
                       "only the kernel switches threads, so '%s' takes no :u; drop it",
                       entry->name);
    take_traits(metric, entry);
    if (entry->source == TL_FROM_USER) {
        const tl_definition *definition = tl_defined_find(entry->name);
        metric->read = definition->read;
        metric->ctx = definition->ctx;
    }
    if (entry->source == TL_FROM_RATIO)
        set_halves(p, metric, entry->numerator, NAME_SIZE, entry->denominator);
    return 0;
}

static bool parse_raw_code(const char *name, tl_event *event)
{
    char number[NAME_SIZE + 2];
    tl_format(number, sizeof number, "%s%s", tl_starts_with(name, "r0x") ? "" : "0x", name + 1);
    if (name[0] != 'r' || !tl_parse_u64(number, &event->config[0]))
        return false;
    event->type = PERF_TYPE_RAW;
    return true;
}

static int reject_unknown(list_parser *p, const char *name, const tally_error *pfm)
{
    const char *closest = NULL;
    const tl_traits *entry;
    for (size_t i = 0; (entry = tl_catalog_at(i)); i++)
        tl_suggest(name, entry->name, &closest);
    if (closest)
        return tl_fail(p->err, EINVAL, "unknown metric '%s'; did you mean '%s'?", name, closest);
    return tl_fail(p->err, EINVAL, "unknown metric '%s'; `tally events` lists the names%s%s", name,
                   pfm->code ? ". If it is a processor's own event: " : "", pfm->message);
}

static int resolve(list_parser *p, tl_metric *metric)
{
    char name[NAME_SIZE];
    memcpy(name, metric->name, sizeof name);
    if (name[strcspn(name, "=/")] == '=')
        return parse_ratio(p, metric);
    take_privilege(name, &metric->event.privilege);
    const tl_traits *entry = tl_catalog_find(name);
    if (entry)
        return adopt(p, metric, entry);
    take_traits(metric, &other_event);
    if (strchr(name, '/'))
        return tl_pmu_encode(name, metric, p->err);
    tally_error pfm = {0};
    if ((name[0] && parse_raw_code(name, &metric->event)) || tl_pmu_find_event(name, metric) ||
        tl_pfm_encode(name, metric, &pfm))
        return 0;
    return reject_unknown(p, name, &pfm);
}

static int add(list_parser *p, const char *name, size_t length, unsigned braces)
{
    while (length && strchr(BLANKS, name[length - 1]))
        length--;
    if (!length)
        return tl_fail(p->err, EINVAL,
                       "the metric list has an empty name; write it as time,allocs");
    if (length >= NAME_SIZE)
        return tl_fail(p->err, EINVAL, "the metric '%.40s...' is longer than %d bytes; shorten it",
                       name, NAME_SIZE - 1);
    if (p->metrics->count == TALLY_MAX_METRICS)
        return tl_fail(p->err, E2BIG,
                       "too many metrics: the limit is %d, counting the halves of ratios; "
                       "measure '%.*s' and the rest separately",
                       TALLY_MAX_METRICS, (int)length, name);
    tl_metric *metric = &p->metrics->at[p->metrics->count++];
    memcpy(metric->name, name, length);
    metric->index = p->metrics->count - 1;
    metric->braces = braces;
    return resolve(p, metric);
}

/* The commas between the slashes of "pmu/a=1,b=2/" do not end the name. */
static size_t name_length(const char *text)
{
    size_t plain = strcspn(text, ",{}/=");
    const char *closing = text[plain] == '/' ? strchr(text + plain + 1, '/') : NULL;
    size_t from = closing ? (size_t)(closing - text) : plain;
    return from + strcspn(text + from, ",{}");
}

static int parse_name(list_parser *p, const char **text, unsigned braces)
{
    const char *name = *text + strspn(*text, BLANKS);
    *text = name + name_length(name);
    return add(p, name, (size_t)(*text - name), braces);
}

static int parse_group(list_parser *p, const char **text)
{
    unsigned first = p->metrics->count;
    do {
        ++*text;
        int status = parse_name(p, text, first + 1);
        if (status)
            return status;
    } while (**text == ',');
    if (**text != '}')
        return tl_fail(p->err, EINVAL, "a '{' in the metric list has no '}'; groups do not nest");
    char suffix[8];
    size_t length = strcspn(++*text, "," BLANKS);
    tl_format(suffix, sizeof suffix, "%.*s", (int)length, *text);
    *text += length + strspn(*text + length, BLANKS);
    tl_privilege privilege = TL_USER_BY_DEFAULT;
    if (length && (suffix[0] != ':' || !parse_privilege(suffix + 1, &privilege)))
        return tl_fail(p->err, EINVAL, "'%s' cannot follow a group; use ',', :u, :k or :uk",
                       suffix);
    for (unsigned i = first; i < p->metrics->count; i++)
        if (!p->metrics->at[i].event.privilege)
            p->metrics->at[i].event.privilege = privilege;
    return 0;
}

static int find_half(list_parser *p, const tl_metric *ratio, const char *name, unsigned *index)
{
    for (*index = 0; *index < p->metrics->count; ++*index)
        if (strcmp(p->metrics->at[*index].name, name) == 0)
            break;
    int status = *index < p->metrics->count ? 0 : add(p, name, strlen(name), 0);
    if (!status && p->metrics->at[*index].source == TL_FROM_RATIO)
        return tl_fail(p->err, EINVAL, "'%s' divides the ratio '%s'; use plain metrics",
                       ratio->name, name);
    return status;
}

static int link_ratios(list_parser *p)
{
    int status = 0;
    for (unsigned i = 0; i < p->metrics->shown && !status; i++) {
        tl_metric *ratio = &p->metrics->at[i];
        if (ratio->source != TL_FROM_RATIO)
            continue;
        ratio->kind = TL_KIND_RATIO;
        status = find_half(p, ratio, p->halves[i][0], &ratio->numerator);
        status = status ? status : find_half(p, ratio, p->halves[i][1], &ratio->denominator);
    }
    return status;
}

/* Adds the `slots` event, unseen, if the list has top-down shares without it. */
static int add_slots(list_parser *p)
{
    const tl_metric *share = NULL;
    for (const tl_metric *metric = p->metrics->at; metric < p->metrics->at + p->metrics->count;
         metric++) {
        if (metric->event.top_down == TL_TOP_DOWN_SLOTS)
            return 0;
        if (metric->event.top_down == TL_TOP_DOWN_SHARE)
            share = metric;
    }
    if (!share)
        return 0;
    char name[NAME_SIZE];
    tl_pmu_name_slots(&share->event, name, sizeof name);
    int status = add(p, name, strlen(name), 0);
    if (!status) /* The shares are of whatever their leader counts. */
        p->metrics->at[p->metrics->count - 1].event.privilege = share->event.privilege;
    return status;
}

static int parse_list(list_parser *p, const char *list)
{
    for (;; list++) {
        list += strspn(list, BLANKS);
        int status = *list == '{' ? parse_group(p, &list) : parse_name(p, &list, 0);
        if (status)
            return status;
        if (!*list)
            break;
        if (*list != ',')
            return tl_fail(p->err, EINVAL,
                           "unexpected '%.20s' in the metric list; put a comma "
                           "between names, and pair the braces",
                           list);
    }
    p->metrics->shown = p->metrics->count;
    int status = link_ratios(p);
    return status ? status : add_slots(p);
}

int tl_metrics_parse(tl_metrics *metrics, const char *list, tally_error *err)
{
    if (!list)
        return tl_fail(err, EINVAL, "the metric list is NULL; pass one such as \"time,allocs\"");
    list_parser *p = tl_map(sizeof *p); /* too large for a small thread's stack */
    if (!p)
        return tl_no_memory(err);
    p->metrics = metrics;
    p->err = err;
    int status = parse_list(p, list);
    tl_unmap(p, sizeof *p);
    return status;
}
