/* Hooks on the functions in allocator_calls.h. All of them take up to six words and return one, in
 * registers, so one routine can pass any of them on. */
#include "runtime/heap/allocator_calls.h"
#include "runtime/heap/imports.h"
#include "runtime/heap/once.h"
#include "runtime/heap/rebind.h"
#include <string.h>

typedef enum call_effect {
    ALLOCATES,
    COPIES_TEXT, /* allocates a string */
    STORES,      /* allocates as posix_memalign does */
    FREES,
    RESIZES,
    RESIZES_OR_FREES, /* frees the block even when it fails */
    RESIZES_IN_PLACE, /* returns the size that the block now has */
    DESTROYS_HEAP,    /* frees every block of one of mimalloc's heaps */
} call_effect;

#define WORDS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f

#define CALL_ID(name, ...) CALL_##name,
typedef enum call_id { TL_ALLOCATOR_CALLS(CALL_ID) } call_id;

#define CALL_FORM(name, ...) {__VA_ARGS__},
static const struct call_form {
    uint8_t effect, block, size, count;
} forms[] = {TL_ALLOCATOR_CALLS(CALL_FORM)};

typedef bool block_visitor(const void *heap, const void *area, void *block, size_t size, void *ctx);

static bool count_destroyed(TL_UNUSED const void *heap, TL_UNUSED const void *area, void *block,
                            TL_UNUSED size_t size, TL_UNUSED void *ctx)
{
    if (block) {
        tl_release release = tl_release_begin(block);
        tl_release_end(&release, true);
    }
    return true;
}

/* mimalloc can list a heap's blocks, so each is counted as freed. */
static bool count_heap_destroyed(const tl_elf_object *object, void *heap)
{
    if (!tl_object_holds(object, tl_allocator_hooks[CALL_mi_heap_destroy].next))
        return false;
    bool (*visit)(const void *heap, bool every_block, block_visitor *visitor, void *ctx) =
        (__typeof__(visit))tl_object_export(object, "mi_heap_visit_blocks");
    if (visit)
        visit(heap, true, count_destroyed, NULL);
    return true;
}

/* `word` has the arguments from position 1, and 0 at position 0. */
TL_HOOK_CODE TL_NOINLINE static uintptr_t pass_on(call_id id, const uintptr_t *word)
{
    const struct call_form *form = &forms[id];
    size_t size = word[form->size];
    if (form->count && __builtin_mul_overflow(size, word[form->count], &size))
        size = SIZE_MAX;
    if (form->effect == DESTROYS_HEAP && word[1])
        tl_objects_each(count_heap_destroyed, (void *)word[1]);
    tl_release old = tl_release_begin((void *)word[form->block]);
    uintptr_t (*next)(WORDS) = (uintptr_t(*)(WORDS))tl_allocator_hooks[id].next;
    uintptr_t result = next(word[1], word[2], word[3], word[4], word[5], word[6]);
    void *block = (void *)result;
    switch (form->effect) {
    case COPIES_TEXT:
        size = block ? strlen(block) + 1 : 0;
        break;
    case STORES:
        block = (int)result || !word[1] ? NULL : *(void **)word[1];
        break;
    case RESIZES_IN_PLACE:
        block = result >= size ? old.block : NULL;
        break;
    case FREES:
    case DESTROYS_HEAP:
        block = NULL;
        break;
    default:
        break;
    }
    tl_release_end(&old, block || !size || form->effect == RESIZES_OR_FREES);
    tl_count_once(old.was, block, size);
    return result;
}

#define DEFINE_HOOK(name, ...)                                           \
    TL_HOOK_CODE static uintptr_t hook_##name(WORDS)                     \
    {                                                                    \
        return pass_on(CALL_##name, (uintptr_t[]){0, a, b, c, d, e, f}); \
    }
TL_ALLOCATOR_CALLS(DEFINE_HOOK)

#define HOOK_ROW(name, ...) {#name, (void *)hook_##name, NULL},
tl_import_hook tl_allocator_hooks[] = {TL_ALLOCATOR_CALLS(HOOK_ROW){NULL, NULL, NULL}};
