#include "core/base/memory.h"

#include "core/base/format.h"
#include "core/base/platform.h"
#include <stdatomic.h>
#include <sys/mman.h>

/* Under ASan, the space between and beyond an arena's blocks is out of bounds, as on the heap. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define WITH_ASAN
#endif
#endif
#if defined(WITH_ASAN) || defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#define FORBID __asan_poison_memory_region
#define ALLOW __asan_unpoison_memory_region
#define GAP 16
#else
#define FORBID(start, size) ((void)0)
#define ALLOW(start, size) ((void)0)
#define GAP 0
#endif

enum { ALIGNMENT = 16, FIRST_CHUNK = 1 << 16, LARGEST_STEP = 1 << 24 };

struct tl_chunk {
    struct tl_chunk *older;
    size_t size, used;
    _Alignas(ALIGNMENT) char bytes[];
};

void *tl_map(size_t size)
{
    TL_KEEP_ERRNO;
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void tl_unmap(void *pages, size_t size)
{
    TL_KEEP_ERRNO;
    if (pages)
        munmap(pages, size);
}

void *tl_map_once(void *_Atomic *place, size_t size)
{
    void *none = NULL, *fresh = *place ? NULL : tl_map(size);
    if (fresh && !atomic_compare_exchange_strong(place, &none, fresh))
        tl_unmap(fresh, size);
    return *place;
}

/* Elsewhere, MADV_DONTNEED may leave the contents as they were. */
void tl_wipe(void *pages, size_t size)
{
    TL_KEEP_ERRNO;
    if (TL_ON_LINUX)
        madvise(pages, size, MADV_DONTNEED);
    else if (mmap(pages, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                  0) == MAP_FAILED)
        memset(pages, 0, size);
}

static bool make_room(tl_arena *arena, size_t bytes)
{
    struct tl_chunk *last = arena->chunk;
    if (last && last->size - sizeof *last - last->used >= bytes)
        return true;
    size_t step = last ? TL_MIN(2 * last->size, LARGEST_STEP) : FIRST_CHUNK;
    size_t size = TL_MAX(step, bytes + sizeof *last);
    struct tl_chunk *chunk = tl_map(size);
    if (!chunk)
        return false;
    chunk->older = last;
    chunk->size = size;
    FORBID(chunk->bytes, size - sizeof *chunk);
    arena->chunk = chunk;
    return true;
}

void *tl_arena_alloc(tl_arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    bool sane = !__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX / 2;
    bytes = (bytes + GAP + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!sane || !make_room(arena, bytes)) {
        arena->failed = true;
        return NULL;
    }
    char *block = arena->chunk->bytes + arena->chunk->used;
    arena->chunk->used += bytes;
    ALLOW(block, count * size);
    return block;
}

void tl_arena_free(tl_arena *arena)
{
    struct tl_chunk *chunk = arena->chunk;
    *arena = (tl_arena){0};
    while (chunk) {
        struct tl_chunk *older = chunk->older;
        ALLOW(chunk, chunk->size);
        tl_unmap(chunk, chunk->size);
        chunk = older;
    }
}

void tl_arena_reuse(tl_arena *arena)
{
    struct tl_chunk *kept = arena->chunk;
    arena->chunk = kept ? kept->older : NULL;
    tl_arena_free(arena);
    if (!kept)
        return;
    ALLOW(kept->bytes, kept->used);
    memset(kept->bytes, 0, kept->used);
    FORBID(kept->bytes, kept->used);
    kept->older = NULL;
    kept->used = 0;
    arena->chunk = kept;
}

void *tl_arena_dup(tl_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = items && count ? tl_arena_alloc(arena, count, size) : NULL;
    return copy ? memcpy(copy, items, count * size) : NULL;
}

const char *tl_arena_copy(tl_arena *arena, const char *text)
{
    if (!text)
        return NULL;
    const char *copy = tl_arena_dup(arena, text, strlen(text) + 1, 1);
    return copy ? copy : "";
}

const char *tl_arena_format(tl_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t size = tl_vformat(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = tl_arena_alloc(arena, size, 1);
    if (!text)
        return "";
    va_start(args, format);
    tl_vformat(text, size, format, args);
    va_end(args);
    return text;
}

void *tl_list_push(tl_arena *arena, void *list, size_t item_size)
{
    tl_any_list any = tl_list_view(list);
    if (any.count >= any.capacity) {
        any.capacity = any.count ? 2 * any.count : 2;
        char *items = tl_arena_alloc(arena, any.capacity, item_size);
        if (!items)
            return NULL;
        if (any.count)
            memcpy(items, any.items, any.count * item_size);
        any.items = items;
    }
    char *item = any.items + any.count++ * item_size;
    memcpy(list, &any, sizeof any);
    return memset(item, 0, item_size);
}

void *tl_list_find(const void *list, size_t item_size, const char *name)
{
    tl_any_list any = tl_list_view(list);
    for (size_t i = 0; i < any.count; i++) {
        const char *its_name;
        memcpy(&its_name, any.items + i * item_size, sizeof its_name);
        if (its_name && strcmp(its_name, name) == 0)
            return any.items + i * item_size;
    }
    return NULL;
}

void tl_strings_add_once(tl_arena *arena, tl_strings *list, const char *text)
{
    if (!TL_FIND(list, text))
        TL_APPEND(arena, list, text);
}

tl_strings tl_split(tl_arena *arena, const char *text, const char *separators)
{
    tl_strings words = {0};
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        TL_APPEND_FORMAT(arena, &words, "%.*s", (int)length, text);
        text += length;
    }
    return words;
}
