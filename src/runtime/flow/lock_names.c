#include "runtime/flow/lock_names.h"

#include "core/base/format.h"
#include "core/base/strings.h"
#include "runtime/flow/probe.h"
#include "runtime/flow/symbol.h"
#include "runtime/span/lock.h"
#include "runtime/span/names.h"
#include "runtime/span/readings.h"
#include "runtime/stacks/object.h"
#include <string.h>

enum { SLOT_BITS = 14, SLOTS = 1 << SLOT_BITS, MOST_KEYS = SLOTS / 4 * 3 };
enum { LARGEST_STRUCT = 1024 }; /* the locks in a larger object are taken to be an array */
enum { IGNORED = UINT16_MAX };

/* From a static lock's address, or any other's call site, to its topic's index plus one. */
static struct slot {
    _Atomic uintptr_t key;
    _Atomic uint16_t topic;
} slots[SLOTS];
static _Atomic size_t key_count;

static struct slot *slot_of(uintptr_t key)
{
    size_t at = (size_t)((uint64_t)key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS));
    for (uintptr_t seen; (seen = TL_GET(slots[at].key)) && seen != key;)
        at = (at + 1) % SLOTS;
    return &slots[at];
}

static void remember(uintptr_t key, uint16_t topic)
{
    struct slot *slot;
    uintptr_t seen;
    do {
        slot = slot_of(key);
        seen = 0;
    } while (!atomic_compare_exchange_strong(&slot->key, &seen, key) && seen != key);
    key_count += !seen;
    TL_RELEASE(slot->topic, topic); /* pairs with tl_lock_topic */
}

typedef struct naming {
    const tl_attempt *attempt;
    char name[300], site[600], module[560];
} naming;

/* `tally record` knows these forms, and turns their offsets into lines. False if the site is ours.
 */
static bool name_caller(naming *out)
{
    uintptr_t address = (uintptr_t)out->attempt->site - 1; /* within the call */
    tl_object object = {.name = "(generated code)"};
    tl_elf_symbol symbol;
    bool loaded = tl_object_find(address, &object);
    const char *path = tl_object_path(&object, out->module, sizeof out->module);
    size_t offset = address - object.bias;
    tl_format(out->site, sizeof out->site, "%s+%#zx", path, offset);
    if (loaded && tl_elf_symbol_at(path, offset, &symbol))
        tl_format(out->name, sizeof out->name, "%s+%#zx", symbol.name, symbol.offset);
    else
        tl_format(out->name, sizeof out->name, "%s+%#zx", tl_base_name(path), offset);
    return strncmp(tl_base_name(path), "libtally.so", 11) != 0 &&
           strncmp(tl_base_name(path), "libtally-", 9) != 0;
}

static void name_annotation(naming *out)
{
    const char *text = out->attempt->site;
    tl_format(out->name, sizeof out->name, "%s", text + (*text == '&' || *text == '='));
    tl_format(out->site, sizeof out->site, "%s", text + strlen(text) + 1);
}

/* An annotation's own text is better than an offset, or a symbol that C++ has mangled. */
static void name_static(naming *out, const tl_object *object)
{
    const char *path = tl_object_path(object, out->module, sizeof out->module);
    size_t offset = (uintptr_t)out->attempt->lock - object->bias;
    bool hooked = out->attempt->hooked;
    tl_elf_symbol symbol;
    if (!tl_elf_symbol_at(path, offset, &symbol)) {
        if (hooked)
            tl_format(out->name, sizeof out->name, "%s@%#zx", tl_base_name(path), offset);
        return;
    }
    char *dot = strrchr(symbol.name, '.');
    if (dot && !dot[1 + strspn(dot + 1, "0123456789")])
        *dot = '\0'; /* gcc numbers the statics of functions */
    if (!hooked && strncmp(symbol.name, "_Z", 2) == 0)
        return;
    if (symbol.offset && symbol.size <= LARGEST_STRUCT)
        tl_format(out->name, sizeof out->name, "%s+%zu", symbol.name, symbol.offset);
    else
        tl_format(out->name, sizeof out->name, "%s", symbol.name);
}

static void fill(tl_topic *topic, const void *ctx)
{
    const naming *names = ctx;
    tl_flow_lock *lock = (tl_flow_lock *)topic;
    lock->is_mutex = names->attempt->mode == TL_MUTEX;
    lock->site = memcpy(lock + 1, names->site, strlen(names->site) + 1);
}

static const tl_topic *topic_for(const naming *names)
{
    size_t size = sizeof(tl_flow_lock) + strlen(names->site) + 1;
    return tl_probe_topic(NULL, TL_LOCKS, names->name, size, fill, names);
}

TL_NOINLINE static const tl_topic *name_anew(const tl_attempt *attempt, const tl_object *home,
                                             uintptr_t key)
{
    TL_KEEP_ERRNO;
    TL_NO_CANCEL;
    naming names = {.attempt = attempt};
    if (key_count >= MOST_KEYS) {
        tl_span_troubles[TL_TOO_MANY_PROBES] = true;
        tl_format(names.name, sizeof names.name, "%s", tl_name_text(TL_OTHER_NAMES));
        return topic_for(&names);
    }
    if (!attempt->hooked) {
        name_annotation(&names);
    } else if (!name_caller(&names)) {
        remember(key, IGNORED);
        return NULL;
    }
    if (home)
        name_static(&names, home);
    const tl_topic *topic = topic_for(&names);
    if (topic)
        remember(key, (uint16_t)(topic->index + 1));
    return topic;
}

const tl_topic *tl_lock_topic(tl_span_thread *thread, const tl_attempt *attempt, bool *is_static)
{
    tl_object home;
    bool has_name = !attempt->hooked && *(const char *)attempt->site == '=';
    *is_static = !has_name && tl_object_find((uintptr_t)attempt->lock, &home);
    uintptr_t key = (uintptr_t)(*is_static ? attempt->lock : attempt->site);
    const struct slot *slot = slot_of(key);
    uint16_t known = TL_ACQUIRE(slot->topic);
    if (known && TL_GET(slot->key) == key)
        return tl_topic_at(known - 1U);
    tl_own_work_begin(thread);
    const tl_topic *topic = name_anew(attempt, *is_static ? &home : NULL, key);
    tl_own_work_end(thread);
    return topic;
}
