/* This has moved to runtime/process/lifetime.h. */
#ifndef TL_RUNTIME_SPAN_OUTPUT_H
#define TL_RUNTIME_SPAN_OUTPUT_H

#include "runtime/process/lifetime.h"

static void (*tl_heap_adder)(tl_run *run);

static inline void tl_add_heap(tl_run *run, tl_occasion occasion)
{
    if (occasion == TL_AT_EXIT)
        tl_heap_adder(run);
    else /* naming its sites takes malloc */
        TL_APPEND(&run->arena, &run->warnings,
                  "the heap's sites are reported only at exit; call tally_heap_snapshot, or use "
                  "`tally record --heap`");
}

static inline void tl_output_with_heap(void (*add_heap)(tl_run *run))
{
    static tl_client client = {.add_to_run = tl_add_heap};
    tl_heap_adder = add_heap;
    tl_process_register(&client);
    tl_process_report_at_exit();
}

#endif
