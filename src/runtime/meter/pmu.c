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

tl_core_pmus tl_core_pmus_find(void)
{
    tl_core_pmus cores = {0};
    for (tl_directory pmu = {.path = TL_PMU_DIRECTORY}; tl_directory_next(&pmu);) {
        char line[LINE];
        bool is_core =
            strcmp(pmu.name, "cpu") == 0 || (read_pmu_file(pmu.name, "", "cpus", line) && line[0]);
        if (!is_core || cores.count == TL_MOST_CORE_TYPES)
            continue;
        tl_format(cores.names[cores.count], sizeof cores.names[0], "%s", pmu.name);
        cores.count += read_type(pmu.name, &cores.types[cores.count]);
    }
    return cores;
}

int tl_core_pmu_of(const tl_core_pmus *cores, uint32_t type)
{
    for (unsigned i = 0; i < cores->count; i++)
        if (cores->types[i] == type)
            return (int)i;
    return -1;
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

/* Readings are whole numbers, so a scale that would leave mostly a fraction gets a finer unit. */
static void take_scale(const char *pmu, const char *name, tl_metric *metric)
{
    char file[LINE], line[LINE];
    double scale = 1;
    tl_format(file, sizeof file, "%s.scale", name);
    if (read_pmu_file(pmu, "events/", file, line) && !(tl_parse_real(line, &scale) && scale > 0))
        tl_metric_lose(metric, "the kernel gives it the scale '%.40s', which is no number", line);
    tl_format(file, sizeof file, "%s.unit", name);
    bool has_unit = read_pmu_file(pmu, "events/", file, line) && line[0];
    if (has_unit && strcmp(line, "MiB") == 0) {
        metric->unit = "bytes";
        scale *= 0x1p20;
    } else if (has_unit) {
        tl_format(metric->sysfs_unit, sizeof metric->sysfs_unit, "%s%s", scale < 1 ? "nano" : "",
                  line);
        metric->unit = metric->sysfs_unit;
        scale *= scale < 1 ? 1e9 : 1;
    }
    metric->event.scale = scale == 1 ? 0 : scale;
}

static int encode_named(const char *pmu, const char *name, char *terms, tl_metric *metric,
                        tally_error *err);

/* `metric` is NULL while the terms come from sysfs, and so cannot name another event. */
static int encode_terms(const char *pmu, char *terms, tl_metric *metric, tl_event *event,
                        tally_error *err)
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
        else if (metric && !number && read_pmu_file(pmu, "events/", term, line))
            status = encode_named(pmu, term, line, metric, err);
        else
            status = tl_fail(err, EINVAL, "%s has no field or event '%s'; see %s/%s", pmu, term,
                             TL_PMU_DIRECTORY, pmu);
        if (status)
            return status;
    }
    return 0;
}

static int encode_named(const char *pmu, const char *name, char *terms, tl_metric *metric,
                        tally_error *err)
{
    int status = encode_terms(pmu, terms, NULL, &metric->event, err);
    if (!status)
        take_scale(pmu, name, metric);
    return status;
}

/* These have event code 0, and are told apart by their unit mask. Intel's efficiency cores have no
 * `slots`, and their top-down events are ordinary ones. */
static tl_top_down top_down_role(const char *pmu, const tl_event *event)
{
    enum { SLOTS = 0x0400, FIRST_SHARE = 0x8000, SHARE_NUMBER = 0x0700 };
    char line[LINE];
    uint64_t config = event->config[0];
    bool is_share = (config & ~(uint64_t)SHARE_NUMBER) == FIRST_SHARE;
    if ((config != SLOTS && !is_share) || !read_pmu_file(pmu, "events/", "slots", line))
        return TL_NOT_TOP_DOWN;
    return is_share ? TL_TOP_DOWN_SHARE : TL_TOP_DOWN_SLOTS;
}

void tl_pmu_name_slots(const tl_event *event, char *name, size_t size)
{
    tl_core_pmus cores = tl_core_pmus_find();
    int core = tl_core_pmu_of(&cores, event->type);
    tl_format(name, size, "%s/slots/", core < 0 ? "cpu" : cores.names[core]);
}

/* As in perf, "cpu_core/cache-misses/" is a generic event on one type of core. */
static bool encode_generic(const char *name, tl_event *event)
{
    const tl_traits *row = tl_built_in_find(name);
    if (!row || row->source != TL_FROM_PERF || row->event_type == PERF_TYPE_SOFTWARE)
        return false;
    tl_core_pmus cores = tl_core_pmus_find();
    if (tl_core_pmu_of(&cores, event->type) < 0)
        return false;
    event->only_pmu = event->type;
    event->type = row->event_type;
    event->config[0] = row->event_config;
    return true;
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
    if (!read_type(pmu, &metric->event.type)) {
        tl_metric_lose(
            metric, "this machine has no PMU called '%s'; `tally events` lists what it has", pmu);
        return 0;
    }
    char line[LINE];
    if (!read_pmu_file(pmu, "events/", terms, line) && encode_generic(terms, &metric->event))
        return 0;
    int status = encode_terms(pmu, terms, metric, &metric->event, err);
    metric->event.names_pmu = true;
    metric->event.top_down = top_down_role(pmu, &metric->event);
    return status;
}

bool tl_pmu_find_generic(const char *pmu, const tl_event *generic, tl_event_code *code)
{
    enum { READ_MISS = PERF_COUNT_HW_CACHE_RESULT_MISS << 16 };
    /* The names that Arm's PMUv3 driver maps the generic events to, and then Apple's. */
    static const struct {
        tl_event_code generic;
        const char *name;
    } equivalents[] = {
        {{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES}, "cpu_cycles"},
        {{PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS}, "inst_retired"},
        {{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES}, "l1d_cache"},
        {{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES}, "l1d_cache_refill"},
        {{PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS}, "br_retired"},
        {{PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES}, "br_mis_pred"},
        {{PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES}, "bus_cycles"},
        {{PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND}, "stall_frontend"},
        {{PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND}, "stall_backend"},
        {{PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1D}, "l1d_cache"},
        {{PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1D | READ_MISS}, "l1d_cache_refill"},
        {{PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1I}, "l1i_cache"},
        {{PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1I | READ_MISS}, "l1i_cache_refill"},
        {{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES}, "cycles"},
        {{PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS}, "instructions"},
    };
    for (size_t i = 0; i < TL_COUNT(equivalents); i++) {
        char line[LINE];
        tl_event event = {0};
        if (equivalents[i].generic.type == generic->type &&
            equivalents[i].generic.config == generic->config[0] &&
            read_pmu_file(pmu, "events/", equivalents[i].name, line) &&
            encode_terms(pmu, line, NULL, &event, NULL) == 0 && read_type(pmu, &code->type)) {
            code->config = event.config[0];
            return true;
        }
    }
    return false;
}

void tl_pmu_each_event(void (*visit)(const char *name, void *ctx), void *ctx)
{
    for (tl_directory pmu = {.path = TL_PMU_DIRECTORY}; tl_directory_next(&pmu);) {
        char path[2 * LINE], text[LINE];
        tl_format(path, sizeof path, TL_PMU_DIRECTORY "/%s/events", pmu.name);
        for (tl_directory event = {.path = path}; tl_directory_next(&event);) {
            tl_format(text, sizeof text, "%s/%s/", pmu.name, event.name);
            if (!strchr(event.name, '.')) /* NAME.unit and NAME.scale describe an event */
                visit(text, ctx);
        }
    }
}

bool tl_pmu_find_event(const char *name, tl_metric *metric)
{
    bool found = false;
    for (tl_directory pmu = {.path = TL_PMU_DIRECTORY}; tl_directory_next(&pmu);) {
        char line[LINE];
        if (found || !read_pmu_file(pmu.name, "events/", name, line))
            continue;
        tl_format(line, sizeof line, "%s/%s/", pmu.name, name);
        metric->event = (tl_event){.privilege = metric->event.privilege};
        found = tl_pmu_encode(line, metric, NULL) == 0;
    }
    return found;
}

bool tl_event_is_hardware(const tl_event *event)
{
    return event->type != PERF_TYPE_SOFTWARE && event->type != PERF_TYPE_TRACEPOINT &&
           event->type != PERF_TYPE_BREAKPOINT;
}
