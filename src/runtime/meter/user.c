/* The user's own metrics: defining them, and reading them. */
#include "core/base/format.h"
#include "runtime/meter/catalog.h"
#include "runtime/meter/source.h"
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { MOST_DEFINITIONS = 128 };

typedef struct definition {
    tl_entry entry;
    char name[64], unit[32], numerator[128], denominator[128];
} definition;

static definition definitions[MOST_DEFINITIONS];
static atomic_size_t defined;
static pthread_mutex_t writers = PTHREAD_MUTEX_INITIALIZER;

const tl_entry *tl_defined_at(size_t index)
{
    /* Pairs with the release in `add`. */
    return index < atomic_load_explicit(&defined, memory_order_acquire) ? &definitions[index].entry
                                                                        : NULL;
}

bool tl_is_plain_name(const char *name)
{
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.");
    return length && !name[length] && length < sizeof definitions[0].name;
}

static bool keep(char *room, size_t size, const char **text)
{
    if (!*text)
        return true;
    size_t length = tl_format(room, size, "%s", *text);
    *text = room;
    return length && length < size;
}

static int add(tl_entry entry)
{
    size_t index = atomic_load_explicit(&defined, memory_order_relaxed);
    if (tl_catalog_find(entry.name))
        return -EEXIST;
    if (index == MOST_DEFINITIONS)
        return -ENOSPC;
    definition *slot = &definitions[index];
    if (!keep(slot->name, sizeof slot->name, &entry.name) ||
        !keep(slot->unit, sizeof slot->unit, &entry.unit) ||
        !keep(slot->numerator, sizeof slot->numerator, &entry.numerator) ||
        !keep(slot->denominator, sizeof slot->denominator, &entry.denominator))
        return -EINVAL;
    slot->entry = entry;
    /* Pairs with the acquire in tl_defined_at. */
    atomic_store_explicit(&defined, index + 1, memory_order_release);
    return 0;
}

static int define(tl_entry entry)
{
    if (!entry.name || !tl_is_plain_name(entry.name))
        return -EINVAL;
    entry.meaning = "defined by the program";
    pthread_mutex_lock(&writers);
    int status = add(entry);
    pthread_mutex_unlock(&writers);
    return status;
}

int tally_metric_define(const char *name, const char *unit, uint64_t (*read)(void *ctx), void *ctx)
{
    tl_entry entry = {.name = name, .source = TL_FROM_USER, .read = read, .ctx = ctx};
    entry.unit = unit && *unit ? unit : "count";
    return read ? define(entry) : -EINVAL;
}

int tally_ratio_define(const char *name, const char *numerator, const char *denominator)
{
    tl_entry entry = {.name = name, .unit = "ratio", .source = TL_FROM_RATIO};
    entry.numerator = numerator;
    entry.denominator = denominator;
    return numerator && denominator ? define(entry) : -EINVAL;
}

static int open_user(tally_meter *meter, TL_UNUSED tally_error *err)
{
    TL_EACH_METRIC(metric, meter, TL_FROM_USER)
        tl_metric_serve(metric, "callback", "as defined", NULL);
    return 0;
}

static void sample_user(tally_meter *meter, tl_raw *raw, TL_UNUSED tl_edge edge)
{
    TL_KEEP_ERRNO;
    TL_EACH_METRIC(metric, meter, TL_FROM_USER)
        raw[metric->index].value = metric->read(metric->ctx);
}

const tl_source tl_user_source = {.open = open_user, .sample = sample_user};
