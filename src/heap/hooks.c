/* Offers the hooks to the meter, and checks that they really see the program's calls. */
#include "heap/hooks.h"

#include "heap/link.h"
#include "heap/session.h"
#include "heap/sizes.h"
#include "heap/trace.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const char *_Atomic blind;

/* Tries the program's malloc and libc's own, which may be bound differently. */
static void probe(void)
{
    TL_KEEP_ERRNO;
    void *(*volatile allocate)(size_t) = malloc;
    void *(*volatile allocate_zeroed)(size_t, size_t) = calloc;
    char *(*volatile duplicate)(const char *) = strdup;
    void (*volatile release)(void *) = free;
    tl_heap_thread witness = {0};
    tl_heap_set_ignoring(true);
    TL_SET_MINE(tl_heap_current, &witness);
    release(allocate(1));
    release(allocate_zeroed(1, 1));
    release(duplicate(""));
    tl_heap_set_ignoring(false);
    if (witness.allocs != 3 || witness.frees != 3)
        blind = tl_heap_why_unlinked();
}

static const char *blindness(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, probe);
    return blind;
}

const char *tl_heap_why_untraceable(void)
{
    return TL_CAN_UNWIND ? blindness() : "stacks can be walked only on x86-64 and arm64";
}

static tl_heap_thread *record_for_meter(void)
{
    if (!atomic_exchange(&tl_heap_is_metered, true))
        tl_heap_choose_path();
    return tl_heap_own_record();
}

static void keep_sizes(bool wanted)
{
    if (wanted && !tl_heap_keeps_sizes())
        tl_sizes_clear();
    tl_heap_size_keepers += wanted ? 1 : -1;
    tl_heap_choose_path();
}

static void bypass(void)
{
    if (!blindness() && !tl_tracing() && tl_heap_unlink())
        blind = "the malloc hooks are off in a worker that takes times or counts instructions; "
                "ask the benchmark for allocations with --metrics";
}

static const char *cure(void)
{
    return blindness() ? tl_heap_preload_path() : NULL;
}

/* Links name this with -u, so that a static link keeps the file. */
TL_SHARED void tl_heap_start(void);

__attribute__((constructor(101))) void tl_heap_start(void)
{
    static const tl_heap_hooks hooks = {.blindness = blindness,
                                        .this_thread = record_for_meter,
                                        .threads = &tl_heap_threads,
                                        .process_level = &tl_heap_process_level,
                                        .lapses = &tl_heap_lapses,
                                        .keep_sizes = keep_sizes,
                                        .ignore = tl_heap_set_ignoring,
                                        .bypass = bypass,
                                        .cure = cure};
    tl_heap_link();
    tl_heap_choose_path();
    tl_heap_next_operator(TL_OP_Znwm); /* now, while no other thread holds the loader's lock */
    pthread_atfork(NULL, NULL, tl_heap_records_forked);
    tl_heap_register(&hooks);
    tl_session_load();
}
