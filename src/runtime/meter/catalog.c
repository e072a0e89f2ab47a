#include "runtime/meter/catalog.h"

#include "core/base/format.h"
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { MOST_DEFINITIONS = 128 };

/* Readers take no lock, so nothing is changed once it has been published: a description goes into
 * a second set of traits. */
typedef struct defined_metric {
    tl_definition definition;
    tally_metric_traits description;
    tl_traits as_defined, as_described;
    atomic_bool is_described;
    char name[64], unit[32], label[32], numerator[128], denominator[128];
} defined_metric;

static defined_metric defined[MOST_DEFINITIONS];
static atomic_size_t defined_count;
static pthread_mutex_t writers = PTHREAD_MUTEX_INITIALIZER;

static defined_metric *slot_at(size_t index)
{
    /* Pairs with the release in add_definition. */
    return index < atomic_load_explicit(&defined_count, memory_order_acquire) ? &defined[index]
                                                                              : NULL;
}

static defined_metric *slot_named(const char *name)
{
    defined_metric *slot;
    for (size_t i = 0; (slot = slot_at(i)); i++)
        if (strcmp(slot->name, name) == 0)
            break;
    return slot;
}

static bool is_described(const defined_metric *slot)
{
    /* Pairs with the release in add_description. */
    return slot && atomic_load_explicit(&slot->is_described, memory_order_acquire);
}

static const tl_traits *traits_of(const defined_metric *slot)
{
    if (!slot)
        return NULL;
    return is_described(slot) ? &slot->as_described : &slot->as_defined;
}

const tl_traits *tl_catalog_at(size_t index)
{
    const tl_traits *row;
    for (size_t i = 0; (row = tl_built_in_at(i)); i++)
        if (row->source != TL_FROM_RUN && index-- == 0)
            return row;
    return traits_of(slot_at(index));
}

const tl_traits *tl_catalog_find(const char *name)
{
    const tl_traits *row = tl_built_in_find(name);
    return row && row->source != TL_FROM_RUN ? row : traits_of(slot_named(name));
}

const tl_definition *tl_defined_at(size_t index)
{
    const defined_metric *slot = slot_at(index);
    return slot ? &slot->definition : NULL;
}

const tl_definition *tl_defined_find(const char *name)
{
    const defined_metric *slot = slot_named(name);
    return slot ? &slot->definition : NULL;
}

const tally_metric_traits *tl_described_at(size_t index)
{
    const defined_metric *slot = slot_at(index);
    return is_described(slot) ? &slot->description : NULL;
}

bool tl_is_plain_name(const char *name)
{
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.");
    return length && !name[length] && length < sizeof defined[0].name;
}

/* Copies a string, which may be NULL, and points at the copy. Fails if it is empty or too long. */
static bool keep(char *room, size_t size, const char **text)
{
    if (!*text)
        return true;
    size_t length = tl_format(room, size, "%s", *text);
    *text = room;
    return length && length < size;
}

static int add_definition(tl_definition new)
{
    size_t index = atomic_load_explicit(&defined_count, memory_order_relaxed);
    if (tl_catalog_find(new.name))
        return -EEXIST;
    if (index == MOST_DEFINITIONS)
        return -ENOSPC;
    defined_metric *slot = &defined[index];
    if (!keep(slot->name, sizeof slot->name, &new.name) ||
        !keep(slot->unit, sizeof slot->unit, &new.unit) ||
        !keep(slot->numerator, sizeof slot->numerator, &new.numerator) ||
        !keep(slot->denominator, sizeof slot->denominator, &new.denominator))
        return -EINVAL;
    slot->definition = new;
    slot->as_defined = (tl_traits){.name = new.name,
                                   .unit = new.unit,
                                   .meaning = "defined by the program",
                                   .source = new.source,
                                   .numerator = new.numerator,
                                   .denominator = new.denominator};
    /* Pairs with the acquire in slot_at. */
    atomic_store_explicit(&defined_count, index + 1, memory_order_release);
    return 0;
}

static int define(tl_definition new)
{
    if (!new.name || !tl_is_plain_name(new.name))
        return -EINVAL;
    pthread_mutex_lock(&writers);
    int status = add_definition(new);
    pthread_mutex_unlock(&writers);
    return status;
}

int tally_metric_define(const char *name, const char *unit, uint64_t (*read)(void *ctx), void *ctx)
{
    tl_definition new = {name, unit && *unit ? unit : "count", TL_FROM_USER, read, .ctx = ctx};
    return read ? define(new) : -EINVAL;
}

int tally_ratio_define(const char *name, const char *numerator, const char *denominator)
{
    tl_definition new = {name, "ratio", TL_FROM_RATIO, .numerator = numerator,
                         .denominator = denominator};
    return numerator && denominator ? define(new) : -EINVAL;
}

static int add_description(defined_metric *slot, tally_metric_traits stated)
{
    if (!slot)
        return -ENOENT;
    if (is_described(slot))
        return -EEXIST;
    if ((stated.flags & TALLY_METRIC_LEVEL && slot->definition.source == TL_FROM_RATIO) ||
        !keep(slot->label, sizeof slot->label, &stated.label))
        return -EINVAL;
    tl_traits traits = slot->as_defined;
    traits.label = stated.label;
    traits.higher_is_better = stated.flags & TALLY_METRIC_HIGHER_IS_BETTER;
    traits.repeats = stated.flags & TALLY_METRIC_EXACT ? TL_REPEATS_EXACTLY : TL_REPEATS_LOOSELY;
    traits.peak = stated.flags & TALLY_METRIC_LEVEL;
    traits.gates = traits.has_margin = stated.flags & TALLY_METRIC_GATES;
    traits.margin = stated.margin;
    slot->description = stated;
    slot->as_described = traits;
    /* Pairs with the acquire in is_described. */
    atomic_store_explicit(&slot->is_described, true, memory_order_release);
    return 0;
}

int tally_metric_describe(const char *name, const tally_metric_traits *traits)
{
    unsigned known = TALLY_METRIC_HIGHER_IS_BETTER | TALLY_METRIC_EXACT | TALLY_METRIC_LEVEL |
                     TALLY_METRIC_GATES;
    if (!name || !traits || traits->flags & ~known || !isfinite(traits->margin) ||
        traits->margin < 0 || (traits->margin > 0 && !(traits->flags & TALLY_METRIC_GATES)))
        return -EINVAL;
    pthread_mutex_lock(&writers);
    int status = add_description(slot_named(name), *traits);
    pthread_mutex_unlock(&writers);
    return status;
}
