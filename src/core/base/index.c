#include "core/base/index.h"

#include "core/base/strings.h"
#include <string.h>

static uint32_t *slot_of(const tl_index *index, const tl_index_key *key)
{
    for (uint64_t probe = key->hash;; probe++) {
        uint32_t *slot = &index->slots[probe & (index->slot_count - 1)];
        const tl_index_key *held = *slot ? &index->keys.items[*slot - 1] : NULL;
        if (!held || (held->hash == key->hash && held->number == key->number &&
                      strcmp(held->text, key->text) == 0))
            return slot;
    }
}

static bool make_room(tl_index *index)
{
    if (2 * index->keys.count < index->slot_count)
        return true;
    size_t count = TL_MAX(16, 4 * index->slot_count);
    uint32_t *slots = tl_arena_alloc(index->arena, count, sizeof *slots);
    if (!slots)
        return false;
    index->slots = slots;
    index->slot_count = count;
    for (size_t i = 0; i < index->keys.count; i++)
        *slot_of(index, &index->keys.items[i]) = (uint32_t)i + 1;
    return true;
}

static tl_index_key key_of(const char *text, uint64_t number)
{
    tl_index_key key = {text, number, (number + 1) * UINT64_C(0x9e3779b97f4a7c15)};
    key.hash = tl_hash_bytes(key.hash, text, strlen(text));
    key.hash ^= key.hash >> 32;
    return key;
}

int64_t tl_index_find(const tl_index *index, const char *text, uint64_t number)
{
    tl_index_key key = key_of(text, number);
    return index->slots ? (int64_t)*slot_of(index, &key) - 1 : -1;
}

size_t tl_index_of(tl_index *index, const char *text, uint64_t number)
{
    tl_index_key key = key_of(text, number);
    if (!make_room(index))
        return 0;
    uint32_t *slot = slot_of(index, &key);
    if (!*slot) {
        tl_index_key *added = TL_PUSH(index->arena, &index->keys);
        if (!added)
            return 0;
        *added = key;
        *slot = (uint32_t)index->keys.count;
    }
    return *slot - 1;
}

void *tl_index_item(tl_index *index, void *list, size_t item_size, const char *text,
                    uint64_t number)
{
    size_t count = index->keys.count, at = tl_index_of(index, text, number);
    if (index->arena->failed)
        return NULL;
    return at == count ? tl_list_push(index->arena, list, item_size)
                       : tl_list_view(list).items + at * item_size;
}

void *tl_index_lookup(const tl_index *index, const void *list, size_t item_size, const char *text,
                      uint64_t number)
{
    /* Memory may have run out between adding the key and adding its value. */
    size_t at = (size_t)tl_index_find(index, text, number);
    return at < tl_list_view(list).count ? tl_list_view(list).items + at * item_size : NULL;
}

const char *tl_index_intern(tl_index *index, const char *text)
{
    if (!text)
        return NULL;
    int64_t at = tl_index_find(index, text, 0);
    if (at >= 0)
        return index->keys.items[at].text;
    text = tl_arena_copy(index->arena, text);
    tl_index_of(index, text, 0);
    return text;
}
