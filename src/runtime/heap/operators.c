/* The hooks on operator new and delete, which jemalloc and mimalloc serve without malloc. */
#include "runtime/heap/link.h"
#include "runtime/heap/once.h"
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): these macros paste parameter lists */
#define DECLARE_NEW(name, parameters, ...) TL_HOOK_CODE TL_SHARED void *TL_HOOK(name) parameters;
#define DECLARE_DELETE(name, parameters, ...) TL_SHARED void TL_HOOK(name) parameters;
TL_NEW_FORMS(DECLARE_NEW)
TL_DELETE_FORMS(DECLARE_DELETE)

typedef void handler(void);
typedef handler *handler_getter(void);
handler *_ZSt15get_new_handlerv(void) __attribute__((weak));
void _ZSt17__throw_bad_allocv(void) __attribute__((weak));

static void *find(void *linked, const char *name)
{
    return linked ? linked : tl_heap_cxx_function(name);
}
#define CXX_FUNCTION(name) ((__typeof__(name) *)find((void *)name, #name))

/* Stands in where the link took our operators and so left the C++ library's out. */
TL_HOOK_CODE static void *allocate(size_t size, size_t alignment, bool throws)
{
    for (;;) {
        void *block = NULL;
        if (!alignment)
            block = malloc(size); /* NOLINT(clang-analyzer-optin.portability.UnixAPI): never NULL */
        else if (posix_memalign(&block, TL_MAX(alignment, sizeof block), size) != 0)
            block = NULL;
        if (block || !throws)
            return block;
        handler_getter *get_handler = CXX_FUNCTION(_ZSt15get_new_handlerv);
        handler *next = get_handler ? get_handler() : NULL;
        next = next ? next : CXX_FUNCTION(_ZSt17__throw_bad_allocv);
        (next ? next : abort)(); /* with no C++ library, nothing could have caught it */
    }
}

/* A block must come from the program's own operator, if it has one, as its delete will get it. */
TL_HOOK_CODE static void *try_new(size_t size)
{
    return tl_heap_next_operator(TL_OP_Znwm) ? TL_HOOK(_Znwm)(size) : allocate(size, 0, false);
}

TL_HOOK_CODE static void *try_new_array(size_t size)
{
    return tl_heap_next_operator(TL_OP_Znam) ? TL_HOOK(_Znam)(size) : try_new(size);
}

TL_HOOK_CODE static void *try_aligned(size_t size, size_t alignment)
{
    return tl_heap_next_operator(TL_OP_ZnwmSt11align_val_t)
               ? TL_HOOK(_ZnwmSt11align_val_t)(size, alignment)
               : allocate(size, alignment, false);
}

#define DEFINE_NEW(name, parameters, arguments, otherwise)                                 \
    void *TL_HOOK(name) parameters                                                         \
    {                                                                                      \
        void *(*next)parameters = (void *(*)parameters)tl_heap_next_operator(TL_OP##name); \
        tl_before was = tl_look();                                                         \
        return tl_count_once(was, next ? next arguments : otherwise, n);                   \
    }

#define DEFINE_DELETE(name, parameters, arguments, otherwise)                            \
    void TL_HOOK(name) parameters                                                        \
    {                                                                                    \
        void(*next) parameters = (void(*) parameters)tl_heap_next_operator(TL_OP##name); \
        tl_before was = tl_look();                                                       \
        bool present = p, sized = present && tl_heap_keeps_sizes();                      \
        size_t size = sized ? tl_sizes_take(p) : TL_UNKNOWN_SIZE;                        \
        if (present && tl_tracing())                                                     \
            tl_trace_releasing(p);                                                       \
        next ? next arguments : otherwise;                                               \
        if (present)                                                                     \
            tl_count_free_once(was, sized, size);                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

TL_NEW_FORMS(DEFINE_NEW)
TL_DELETE_FORMS(DEFINE_DELETE)
