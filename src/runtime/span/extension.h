/* How tasks, queues, locks and gauges join in the profiler's resets, forks and reports. */
#ifndef TL_RUNTIME_SPAN_EXTENSION_H
#define TL_RUNTIME_SPAN_EXTENSION_H

#include "runtime/span/registry.h"

/* Each is called with the registry locked. */
typedef struct tl_span_extension {
    void (*retire)(const tl_span_thread *thread);
    void (*forget)(void);
    void (*in_child)(void);
    /* `threads` is the head of the list, which includes threads of older generations. */
    void (*collect)(tl_arena *arena, const tl_span_thread *threads, const tl_epoch *epoch,
                    tl_run_flow *flow);
} tl_span_extension;

/* NULL until the first probe, so a static program without any links none of their code. */
extern const tl_span_extension *_Atomic tl_extension;

#endif
