/* The functions that jemalloc, tcmalloc, mimalloc and glibc offer beside malloc.
 *
 * X(name, effect, block, size, count) gives the positions, from 1, of the arguments that hold the
 * old block, the size and the number of items; 0 where there is none. */
#ifndef TL_RUNTIME_HEAP_ALLOCATOR_CALLS_H
#define TL_RUNTIME_HEAP_ALLOCATOR_CALLS_H

#define TL_ALLOCATES(X, name, size) X(name, ALLOCATES, 0, size, 0)
#define TL_ALLOCATES_ITEMS(X, name, count) X(name, ALLOCATES, 0, (count) + 1, count)
#define TL_RESIZES(X, name, block) X(name, RESIZES, block, (block) + 1, 0)
#define TL_RESIZES_ITEMS(X, name, block) X(name, RESIZES, block, (block) + 2, (block) + 1)
#define TL_FREES(X, name) X(name, FREES, 1, 0, 0)

/* clang-format off */

/* The standard functions, under a prefix. */
#define TL_STANDARD_CALLS(X, prefix)              \
    TL_ALLOCATES(X, prefix##malloc, 1)            \
    TL_ALLOCATES(X, prefix##valloc, 1)            \
    TL_ALLOCATES(X, prefix##pvalloc, 1)           \
    TL_ALLOCATES(X, prefix##memalign, 2)          \
    TL_ALLOCATES(X, prefix##aligned_alloc, 2)     \
    TL_ALLOCATES_ITEMS(X, prefix##calloc, 1)      \
    TL_RESIZES(X, prefix##realloc, 1)             \
    TL_FREES(X, prefix##free)                     \
    TL_FREES(X, prefix##cfree)                    \
    X(prefix##posix_memalign, STORES, 0, 3, 0)

#define TL_JEMALLOC_CALLS(X, prefix)              \
    TL_ALLOCATES(X, prefix##mallocx, 1)           \
    TL_RESIZES(X, prefix##rallocx, 1)             \
    X(prefix##xallocx, RESIZES_IN_PLACE, 1, 2, 0) \
    TL_FREES(X, prefix##dallocx)                  \
    TL_FREES(X, prefix##sdallocx)                 \
    TL_FREES(X, prefix##free_sized)               \
    TL_FREES(X, prefix##free_aligned_sized)

#ifdef CPPCHECK /* which cannot paste an empty argument */
#define TL_PLAIN_JEMALLOC_CALLS(X)
#else
#define TL_PLAIN_JEMALLOC_CALLS(X) TL_JEMALLOC_CALLS(X, )
#endif

#define TL_TCMALLOC_FORMS(X, new, delete)         \
    TL_ALLOCATES(X, new, 1)                       \
    TL_ALLOCATES(X, new##_nothrow, 1)             \
    TL_ALLOCATES(X, new##_aligned, 1)             \
    TL_ALLOCATES(X, new##_aligned_nothrow, 1)     \
    TL_FREES(X, delete)                           \
    TL_FREES(X, delete##_nothrow)                 \
    TL_FREES(X, delete##_sized)                   \
    TL_FREES(X, delete##_aligned)                 \
    TL_FREES(X, delete##_aligned_nothrow)         \
    TL_FREES(X, delete##_sized_aligned)

#define TL_TCMALLOC_CALLS(X)                            \
    TL_TCMALLOC_FORMS(X, tc_new, tc_delete)             \
    TL_TCMALLOC_FORMS(X, tc_newarray, tc_deletearray)   \
    TL_ALLOCATES(X, tc_malloc_skip_new_handler, 1)      \
    TL_FREES(X, tc_free_sized)

/* mimalloc has most functions twice, the second taking a heap first; `at` is then 2. */
#define TL_MIMALLOC_ALIGNED(X, KIND, name, at) \
    KIND(X, name##_aligned, at) KIND(X, name##_aligned_at, at)
#define TL_MIMALLOC_FORMS(X, prefix, at)                             \
    TL_ALLOCATES(X, prefix##zalloc, at)                              \
    TL_ALLOCATES(X, prefix##malloc_small, at)                        \
    TL_ALLOCATES_ITEMS(X, prefix##mallocn, at)                       \
    TL_RESIZES(X, prefix##rezalloc, at)                              \
    TL_RESIZES_ITEMS(X, prefix##reallocn, at)                        \
    TL_RESIZES_ITEMS(X, prefix##recalloc, at)                        \
    TL_MIMALLOC_ALIGNED(X, TL_ALLOCATES, prefix##malloc, at)         \
    TL_MIMALLOC_ALIGNED(X, TL_ALLOCATES, prefix##zalloc, at)         \
    TL_MIMALLOC_ALIGNED(X, TL_ALLOCATES_ITEMS, prefix##calloc, at)   \
    TL_MIMALLOC_ALIGNED(X, TL_RESIZES, prefix##realloc, at)          \
    TL_MIMALLOC_ALIGNED(X, TL_RESIZES, prefix##rezalloc, at)         \
    TL_MIMALLOC_ALIGNED(X, TL_RESIZES_ITEMS, prefix##recalloc, at)   \
    X(prefix##reallocf, RESIZES_OR_FREES, at, (at) + 1, 0)           \
    X(prefix##strdup, COPIES_TEXT, 0, 0, 0)                          \
    X(prefix##strndup, COPIES_TEXT, 0, 0, 0)

#define TL_MIMALLOC_CALLS(X)                            \
    TL_MIMALLOC_FORMS(X, mi_, 1)                        \
    TL_MIMALLOC_FORMS(X, mi_heap_, 2)                   \
    TL_ALLOCATES(X, mi_zalloc_small, 1)                 \
    TL_ALLOCATES(X, mi_new, 1)                          \
    TL_ALLOCATES(X, mi_new_nothrow, 1)                  \
    TL_ALLOCATES(X, mi_new_aligned, 1)                  \
    TL_ALLOCATES(X, mi_new_aligned_nothrow, 1)          \
    TL_ALLOCATES(X, mi_heap_malloc, 2)                  \
    TL_ALLOCATES(X, mi_heap_alloc_new, 2)               \
    TL_ALLOCATES_ITEMS(X, mi_new_n, 1)                  \
    TL_ALLOCATES_ITEMS(X, mi_heap_calloc, 2)            \
    TL_ALLOCATES_ITEMS(X, mi_heap_alloc_new_n, 2)       \
    TL_RESIZES(X, mi_expand, 1)                         \
    TL_RESIZES(X, mi_new_realloc, 1)                    \
    TL_RESIZES(X, mi_heap_realloc, 2)                   \
    TL_RESIZES_ITEMS(X, mi_reallocarray, 1)             \
    TL_RESIZES_ITEMS(X, mi_new_reallocn, 1)             \
    TL_RESIZES_ITEMS(X, mi_aligned_recalloc, 1)         \
    TL_RESIZES_ITEMS(X, mi_aligned_offset_recalloc, 1)  \
    TL_FREES(X, mi_free_size)                           \
    TL_FREES(X, mi_free_aligned)                        \
    TL_FREES(X, mi_free_size_aligned)                   \
    X(mi_heap_destroy, DESTROYS_HEAP, 0, 0, 0)          \
    X(reallocf, RESIZES_OR_FREES, 1, 2, 0)              \
    X(strdup, COPIES_TEXT, 0, 0, 0)                     \
    X(strndup, COPIES_TEXT, 0, 0, 0)

#define TL_ALLOCATOR_CALLS(X)     \
    TL_STANDARD_CALLS(X, __libc_) \
    TL_STANDARD_CALLS(X, je_)     \
    TL_STANDARD_CALLS(X, tc_)     \
    TL_STANDARD_CALLS(X, mi_)     \
    TL_PLAIN_JEMALLOC_CALLS(X)    \
    TL_JEMALLOC_CALLS(X, je_)     \
    TL_TCMALLOC_CALLS(X)          \
    TL_MIMALLOC_CALLS(X)          \
    TL_FREES(X, cfree)

/* clang-format on */

#endif
