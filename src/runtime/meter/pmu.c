#include "runtime/meter/pmu.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include <linux/perf_event.h>
#include <string.h>

enum { LINE = 256 };

static bool read_pmu_file(const char *pmu, const char *folder, const char *name, char line[LINE])
{
    char path[2 * LINE];
    tl_format(path, sizeof path, TL_PMU_DIRECTORY "/%s/%s%s", pmu, folder, name);
    return pmu[0] != '.' && name[0] != '.' && tl_file_read_line(path, line, LINE) == 0;
}

static bool read_type(const char *pmu, uint32_t *type)
{
    char line[LINE];
    uint64_t number;
    if (!read_pmu_file(pmu, "", "type", line) || !tl_parse_u64(line, &number))
        return false;
    *type = (uint32_t)number;
    return true;
}

static void note_core_pmu(const char *pmu, void *ctx)
{
    tl_core_pmus *cores = ctx;
    char line[LINE];
    bool is_core = strcmp(pmu, "cpu") == 0 || (read_pmu_file(pmu, "", "cpus", line) && line[0]);
    if (is_core && cores->count < TL_MOST_CORE_TYPES)
        cores->count += read_type(pmu, &cores->types[cores->count]);
}

tl_core_pmus tl_core_pmus_find(void)
{
    tl_core_pmus cores = {0};
    tl_directory_each(TL_PMU_DIRECTORY, note_core_pmu, &cores);
    return cores;
}

static uint64_t *config_word(tl_event *event, const char *name)
{
    static const char *const names[] = {"config", "config1", "config2"};
    for (size_t i = 0; i < TL_COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return &event->config[i];
    return NULL;
}

/* Spreads a value over the bits that a format such as "config:0-7,32-35" gives it. */
static bool deposit(tl_event *event, char *format, uint64_t value)
{
    char *bits = format;
    uint64_t mask, *word = config_word(event, strsep(&bits, ":"));
    if (!word || !bits || !tl_parse_ranges(bits, &mask, 1))
        return false;
    for (*word &= ~mask; mask; mask &= mask - 1, value >>= 1)
        *word |= value & 1 ? mask & -mask : 0;
    return value == 0;
}

static int encode_terms(const char *pmu, char *terms, bool named, tl_event *event, tally_error *err)
{
    for (char *number; (number = strsep(&terms, ","));) {
        const char *term = strsep(&number, "=");
        uint64_t value = 1, *word = config_word(event, term);
        char line[LINE];
        int status = 0;
        if (number && !tl_parse_u64(number, &value))
            status = tl_fail(err, EINVAL, "'%s=%s' needs a number, such as 0xc0", term, number);
        else if (word)
            *word = value;
        else if (read_pmu_file(pmu, "format/", term, line))
            status = deposit(event, line, value)
                         ? 0
                         : tl_fail(err, EINVAL, "%#llx does not fit the '%s' field of %s; see %s",
                                   (unsigned long long)value, term, pmu, TL_PMU_DIRECTORY);
        else if (!named && !number && read_pmu_file(pmu, "events/", term, line))
            status = encode_terms(pmu, line, true, event, err);
        else
            status = tl_fail(err, EINVAL, "%s has no field or event '%s'; see %s/%s", pmu, term,
                             TL_PMU_DIRECTORY, pmu);
        if (status)
            return status;
    }
    return 0;
}

int tl_pmu_encode(const char *text, tl_metric *metric, tally_error *err)
{
    char copy[LINE], *rest = copy;
    tl_format(copy, sizeof copy, "%s", text);
    const char *pmu = strsep(&rest, "/");
    char *terms = strsep(&rest, "/");
    if (!*pmu || !terms || !*terms || !rest || *rest)
        return tl_fail(err, EINVAL,
                       "cannot read '%s'; write an event as PMU/event=0xNN/, and a "
                       "ratio as NAME=METRIC/METRIC",
                       text);
    if (read_type(pmu, &metric->event.type))
        return encode_terms(pmu, terms, false, &metric->event, err);
    tl_metric_lose(metric, "this machine has no PMU called '%s'; `tally events` lists what it has",
                   pmu);
    return 0;
}

typedef struct walk {
    void (*visit)(const char *name, void *ctx);
    void *ctx;
    const char *pmu;
} walk;

static void visit_event(const char *name, void *ctx)
{
    const walk *w = ctx;
    char text[LINE];
    tl_format(text, sizeof text, "%s/%s/", w->pmu, name);
    if (!strchr(name, '.')) /* NAME.unit and NAME.scale describe an event */
        w->visit(text, w->ctx);
}

static void visit_pmu(const char *pmu, void *ctx)
{
    char path[2 * LINE];
    tl_format(path, sizeof path, TL_PMU_DIRECTORY "/%s/events", pmu);
    ((walk *)ctx)->pmu = pmu;
    tl_directory_each(path, visit_event, ctx);
}

void tl_pmu_each_event(void (*visit)(const char *name, void *ctx), void *ctx)
{
    tl_directory_each(TL_PMU_DIRECTORY, visit_pmu, &(walk){visit, ctx, NULL});
}

typedef struct search {
    const char *name;
    tl_metric *metric;
    bool found;
} search;

static void try_pmu(const char *pmu, void *ctx)
{
    search *s = ctx;
    char line[LINE];
    tl_event event = {.privilege = s->metric->event.privilege};
    if (!s->found && read_pmu_file(pmu, "events/", s->name, line) && read_type(pmu, &event.type) &&
        encode_terms(pmu, line, true, &event, NULL) == 0) {
        s->metric->event = event;
        s->found = true;
    }
}

bool tl_pmu_find_event(const char *name, tl_metric *metric)
{
    search s = {name, metric, false};
    tl_directory_each(TL_PMU_DIRECTORY, try_pmu, &s);
    return s.found;
}

bool tl_event_is_hardware(const tl_event *event)
{
    return event->type != PERF_TYPE_SOFTWARE && event->type != PERF_TYPE_TRACEPOINT &&
           event->type != PERF_TYPE_BREAKPOINT;
}
