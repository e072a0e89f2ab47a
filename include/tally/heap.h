/* Allocation sites from inside a program, and from its own arenas and pools. Link tally-heap.
 *
 * Nothing is traced until TALLY_HEAP is set, tally_heap_start is called, or the program runs under
 * `tally record --heap`. With -DTALLY_DISABLE everything here compiles to nothing: calls
 * return 0, and leave `err` as it was.
 *
 * The library defines the malloc family, C++'s operators new and delete, and __gmon_start__, by
 * which it hears of each library that is loaded. It points every object's imports of mmap, dlsym,
 * mallocx and their relatives at hooks that pass the calls on. A hook takes at most 1 KiB of the
 * caller's stack, and keeps errno. The library installs no signal handler, starts no thread and
 * keeps no descriptor. Tracing starts with under 2 MiB of address space, which grows with the
 * stacks and live blocks that are sampled. The shared library is never unloaded. */
#ifndef TALLY_HEAP_H
#define TALLY_HEAP_H

#include "base.h"

/* One arena or pool of the program's. Put it beside the allocator's own state:
 *
 *     tally_pool pool = TALLY_POOL("syntax tree");
 *
 * It needs no clean-up. The name must last as long as it does; pools that share a name are reported
 * together. Calls for one pool must not overlap, so make them under the allocator's own lock. */
typedef struct tally_pool {
    const char *name;
    uint64_t private_[7];
} tally_pool;

/* clang-format off */
#define TALLY_POOL(name) {(name), {0}}
/* clang-format on */

#ifndef TALLY_DISABLE

/* Starts tracing, on every thread, until the process ends; the report comes at exit. Takes the
 * stack of about one small allocation in `one_in`: 0 gives the usual rate, and 1 takes them all.
 * Does nothing if tracing has started already. Returns 0 or a negative errno. `err` may be NULL. */
TALLY_API int tally_heap_start(unsigned one_in, tally_error *err);

/* Saves what has been traced so far as a run, or with a NULL path prints it to stderr. Other
 * threads carry on. Not for signal handlers. Returns as above. */
TALLY_API int tally_heap_snapshot(const char *path, tally_error *err);

/* The pool has handed out a block. The site starts at the caller of this. NULL is ignored. */
TALLY_API void tally_pool_alloc(tally_pool *pool, const void *block, size_t size);

/* The pool has taken one block back, or all of them. An unknown block is ignored. */
TALLY_API void tally_pool_free(tally_pool *pool, const void *block);
TALLY_API void tally_pool_reset(tally_pool *pool);

#else

/* Never defined, and never called: it only makes its arguments count as used. Under sizeof, clang
 * would warn that a static pool is not needed. */
int tally_heap_unused_(int, ...);
#define TALLY_HEAP_NOTHING_(...)                         \
    __extension__({                                      \
        (void)(0 && tally_heap_unused_(0, __VA_ARGS__)); \
        0;                                               \
    })
#define tally_heap_start(one_in, err) TALLY_HEAP_NOTHING_(one_in, err)
#define tally_heap_snapshot(path, err) TALLY_HEAP_NOTHING_(path, err)
#define tally_pool_alloc(pool, block, size) ((void)TALLY_HEAP_NOTHING_(pool, block, size))
#define tally_pool_free(pool, block) ((void)TALLY_HEAP_NOTHING_(pool, block))
#define tally_pool_reset(pool) ((void)TALLY_HEAP_NOTHING_(pool))

#endif
#endif
