/* Memory from mmap, so that nothing of ours passes through the host's malloc. */
#ifndef TL_CORE_BASE_MEMORY_H
#define TL_CORE_BASE_MEMORY_H

#include "core/base/compiler.h"
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Zeroed pages, or NULL. Both keep errno. */
void *tl_map(size_t size);
void tl_unmap(void *pages, size_t size);

/* The pages that `*place` points to, which are mapped if it is NULL. Threads may race to do so. */
void *tl_map_once(void *_Atomic *place, size_t size);

/* Zeroes pages from tl_map, and gives their memory back. */
void tl_wipe(void *pages, size_t size);

/* Many small blocks that are freed together. Start from {0}. */
typedef struct tl_arena {
    struct tl_chunk *chunk;
    bool failed; /* an allocation failed: check once, after building something */
} tl_arena;

/* Zeroed memory, or NULL. */
void *tl_arena_alloc(tl_arena *arena, size_t count, size_t size);
void tl_arena_free(tl_arena *arena);

/* Empties it, but keeps its newest pages, which spares the next use a system call. */
void tl_arena_reuse(tl_arena *arena);

/* A copy of some items; NULL if there are none, or when out of memory. */
void *tl_arena_dup(tl_arena *arena, const void *items, size_t count, size_t size);

/* These give "" when memory runs out. A copy of NULL is NULL. */
const char *tl_arena_copy(tl_arena *arena, const char *text);
const char *tl_arena_format(tl_arena *arena, const char *format, ...) TL_PRINTF(2, 3);

/* A growing array in an arena. Start from {0}. Pushing may move the items. */
#define TL_LIST(type)                                                 \
    struct {                                                          \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */ \
        size_t count, capacity;                                       \
    }

typedef TL_LIST(double) tl_reals;
typedef TL_LIST(const char *) tl_strings;

/* Appends a text, without copying it, unless the list has it already. */
void tl_strings_add_once(tl_arena *arena, tl_strings *list, const char *text);

/* Copies of the words between any of the separators. No word is empty. */
tl_strings tl_split(tl_arena *arena, const char *text, const char *separators);

/* Appends formatted text, such as a warning. Failure shows in the arena. */
#define TL_APPEND_FORMAT(arena, list, ...) \
    TL_APPEND(arena, list, tl_arena_format(arena, __VA_ARGS__))

/* A list of any type, copied out so that it can be walked. memcpy may alias anything. */
typedef TL_LIST(char) tl_any_list;

static inline tl_any_list tl_list_view(const void *list)
{
    tl_any_list view;
    memcpy(&view, list, sizeof view);
    return view;
}

#ifdef CPPCHECK /* which cannot parse the cast */
#define TL_AS_ITEM(list)
#else
#define TL_AS_ITEM(list) (__typeof__((list)->items))
#endif

void *tl_list_push(tl_arena *arena, void *list, size_t item_size);

/* Appends a zeroed item and yields its address, or NULL. */
#define TL_PUSH(arena, list) \
    (TL_AS_ITEM(list) tl_list_push(arena, list, sizeof(__typeof__(*(list)->items))))

/* Appends a value. Failure shows in the arena. */
#define TL_APPEND(arena, list, ...)                                                           \
    do {                                                                                      \
        __typeof__(*(list)->items) tl_value_ = __VA_ARGS__, *tl_item_ = TL_PUSH(arena, list); \
        if (tl_item_)                                                                         \
            *tl_item_ = tl_value_;                                                            \
    } while (0)

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here */
#define TL_EACH(item, list)                                \
    for (__typeof__(*(list)->items) *item = (list)->items; \
         item && item < (list)->items + (list)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Removes the items for which the condition on `item` does not hold. The rest keep their order. */
#define TL_KEEP(item, list, condition)               \
    do {                                             \
        size_t tl_kept_ = 0;                         \
        TL_EACH(item, list)                          \
            if (condition)                           \
                (list)->items[tl_kept_++] = *(item); \
        (list)->count = tl_kept_;                    \
    } while (0)

/* In a list of structs that start with their name, the one with this name, or NULL. */
void *tl_list_find(const void *list, size_t item_size, const char *name);
#define TL_FIND(list, name) \
    (TL_AS_ITEM(list) tl_list_find(list, sizeof(__typeof__(*(list)->items)), name))

#endif
