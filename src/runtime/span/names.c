#include "runtime/span/names.h"

#include "runtime/process/lock.h"
#include "runtime/span/state.h"
#include <string.h>

enum { SLOT_BITS = 15, SLOTS = 1 << SLOT_BITS };
enum { CAPACITY = TL_NAME_NUMBERS - TL_FIRST_NAME };

typedef struct name_entry {
    const char *text;
    uint32_t hash, length;
} name_entry;

static name_entry entries[TL_NAME_NUMBERS];
static _Atomic uint32_t slots[SLOTS], count;
static tl_arena texts;
static pthread_mutex_t writers = PTHREAD_MUTEX_INITIALIZER;

TL_INLINE name_entry describe(const char *text)
{
    uint32_t hash = 0, length = 0;
    for (; length < TL_LONGEST_NAME && text[length]; length++)
        hash = hash * 129 + (unsigned char)text[length];
    return (name_entry){text, hash * 0x9e3779b1U, length};
}

/* Stores the slot that holds the name, or else the free one where it belongs. */
TL_INLINE uint32_t search(const name_entry *wanted, uint32_t *slot)
{
    for (*slot = wanted->hash >> (32 - SLOT_BITS);; *slot = (*slot + 1) % SLOTS) {
        uint32_t name = TL_ACQUIRE(slots[*slot]); /* pairs with the release in tl_name_add */
        const name_entry *found = &entries[name];
        if (!name || (found->hash == wanted->hash && found->length == wanted->length &&
                      memcmp(found->text, wanted->text, wanted->length) == 0))
            return name;
    }
}

uint32_t tl_name_find(const char *text)
{
    bool full = TL_ACQUIRE(count) == CAPACITY; /* pairs with the release in tl_name_add */
    name_entry wanted = describe(text);
    uint32_t slot, name = search(&wanted, &slot);
    return !name && full ? TL_OTHER_NAMES : name;
}

uint32_t tl_name_add(const char *text)
{
    TL_HOLD(&writers);
    name_entry wanted = describe(text);
    uint32_t slot, name = search(&wanted, &slot);
    if (name || count == CAPACITY)
        return name ? name : TL_OTHER_NAMES;
    if (!count)
        tl_touch(slots, sizeof slots);
    char *copy = tl_arena_alloc(&texts, wanted.length + 1, 1);
    if (!copy) {
        tl_span_troubles[TL_OUT_OF_MEMORY] = true;
        return TL_OTHER_NAMES;
    }
    wanted.text = memcpy(copy, text, wanted.length);
    name = TL_FIRST_NAME + count;
    entries[name] = wanted;
    TL_RELEASE(slots[slot], name);
    TL_RELEASE(count, name + 1 - TL_FIRST_NAME);
    return name;
}

const char *tl_name_text(uint32_t name)
{
    static const char *const pools[] = {"", "(other names)", "(deeper spans)", "(other paths)"};
    const char *text = entries[name].text;
    return text ? text : pools[name < TL_FIRST_NAME ? name : 0];
}

/* Another thread may have been half way through adding one, so its number is passed over. */
void tl_names_in_child(void)
{
    if (tl_lock_renew(&writers)) {
        texts = (tl_arena){0};
        count += count < CAPACITY;
    }
}
