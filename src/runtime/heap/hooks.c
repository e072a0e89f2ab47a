/* Offers the hooks to the meter, and checks that they really see the program's calls. */

#include "runtime/heap/family.h"
#include "runtime/heap/session.h"
#include "runtime/heap/sizes.h"
#include <pthread.h>

static const char *_Atomic blind;

static void probe(void)
{
    TL_KEEP_ERRNO;
    tl_heap_thread witness = {0};
    tl_heap_set_ignoring(true);
    TL_SET_MINE(tl_heap_current, &witness);
    uint64_t blocks = tl_heap_rehearse();
    tl_heap_set_ignoring(false);
    if (witness.allocs != blocks || witness.frees != blocks)
        blind = tl_heap_why_unlinked();
}

const char *tl_heap_blindness(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, probe);
    return blind;
}

static tl_heap_thread *record_for_meter(void)
{
    tl_heap_note_meter();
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
    if (!tl_heap_blindness() && tl_heap_step_aside())
        blind = "the malloc hooks are off in a worker that takes times or counts instructions; "
                "ask the benchmark for allocations with --metrics";
}

static const char *preload_path(void)
{
    return tl_heap_blindness() ? tl_heap_preload_path() : NULL;
}

/* Links name this with -u, so that a static link keeps the file. */
TL_SHARED void tl_heap_start(void);

__attribute__((constructor(101))) void tl_heap_start(void)
{
    static const tl_heap_hooks hooks = {.blindness = tl_heap_blindness,
                                        .this_thread = record_for_meter,
                                        .threads = &tl_heap_threads,
                                        .process_level = &tl_heap_process_level,
                                        .lapses = &tl_heap_lapses,
                                        .keep_sizes = keep_sizes,
                                        .ignore = tl_heap_set_ignoring,
                                        .bypass = bypass,
                                        .preload_path = preload_path};
    if (!tl_heap_get_ready())
        return;
    tl_heap_choose_path();
    pthread_atfork(NULL, NULL, tl_heap_records_forked);
    tl_heap_register(&hooks);
    tl_session_load();
}
