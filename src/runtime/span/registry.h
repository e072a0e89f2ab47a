/* What all threads share: the metrics in use, the list of threads, and what ended ones left. */
#ifndef TL_RUNTIME_SPAN_REGISTRY_H
#define TL_RUNTIME_SPAN_REGISTRY_H

#include "runtime/span/setup.h"

/* The stretch from one reset to the next. */
typedef struct tl_epoch {
    const tl_setup *setup; /* NULL before the first use */
    uint64_t generation;
    uint64_t start; /* in fine nanoseconds */
} tl_epoch;

/* The factor that tl_fine_time takes, and the present in fine nanoseconds. */
uint64_t tl_span_scale(void);
uint64_t tl_span_now(void);

tl_epoch tl_registry_epoch(void);

/* Forgets all spans. A NULL `setup` keeps the present one. */
void tl_registry_reset(const tl_setup *setup);

/* Starts the first epoch, unless there has been one. */
void tl_registry_begin(const tl_setup *setup);

/* Adding a thread returns its serial number. A forked child does not have those of its parent. */
uint64_t tl_registry_add(tl_span_thread *thread);
bool tl_registry_has_serial(uint64_t serial);
void tl_registry_remove(tl_span_thread *thread);

/* Removes the calling thread, which is ending, and keeps its spans. */
void tl_registry_retire(tl_span_thread *thread);

/* Fills an empty profile with everything so far, and returns the epoch that it covers. */
tl_epoch tl_registry_collect(tl_arena *arena, tl_run_profile *profile, bool with_timeline);

/* In a forked child, forgets all of the parent's threads and spans. */
void tl_registry_in_child(void);

/* How tasks, queues, locks and gauges join in the profiler's resets, forks and reports. Each is
 * called with the registry locked. */
typedef struct tl_span_extension {
    void (*retire)(const tl_span_thread *thread);
    void (*forget)(bool in_child); /* at a reset, and in a forked child */
    /* `threads` is the head of the list, which includes threads of older generations. */
    void (*collect)(tl_arena *arena, const tl_span_thread *threads, const tl_epoch *epoch,
                    tl_run_flow *flow);
} tl_span_extension;

/* NULL until the first probe, so a static program without any links none of their code. */
extern const tl_span_extension *_Atomic tl_extension;

#endif
