/* What we ask a perf event to write, and what its records say. */
#ifndef TL_MEASURE_SAMPLING_RECORDS_H
#define TL_MEASURE_SAMPLING_RECORDS_H

#include "core/base/maps.h"
#include "runtime/stacks/machine.h"
#include <linux/perf_event.h>
#include <sys/types.h>

typedef enum tl_record_kind {
    TL_RECORD_OTHER,
    TL_RECORD_SAMPLE,
    TL_RECORD_SWITCH_IN,
    TL_RECORD_BLOCK,
    TL_RECORD_PREEMPT,
    TL_RECORD_FORK, /* of a thread or of a process */
    TL_RECORD_EXIT,
    TL_RECORD_RENAME,
    TL_RECORD_EXEC,
    TL_RECORD_MAP,
    TL_RECORD_LOST_SAMPLES,
    TL_RECORD_LOST_OTHERS,
} tl_record_kind;

/* A thread's registers in user space, and a copy of the stack from its stack pointer upwards. */
typedef struct tl_stack_copy {
    tl_registers registers; /* zeros if they are unknown */
    bool knows_fp;
    const uint8_t *bytes;
    size_t size;
    bool is_partial; /* the stack may go on beyond the copy */
} tl_stack_copy;

/* It points into the bytes that it was decoded from. */
typedef struct tl_perf_record {
    tl_record_kind kind;
    uint64_t time, id;
    pid_t pid, tid;                 /* of the thread that was running */
    pid_t subject_pid, subject_tid; /* of the one that was started, renamed or ended */
    const char *name;
    tl_mapped_range code;
    uint64_t lost;
    uint64_t period;
    const uint64_t *kernel_frames; /* innermost first */
    size_t kernel_depth;
    tl_stack_copy stack;
} tl_perf_record;

/* An event that only reports on threads, their switches and their code. */
struct perf_event_attr tl_records_of_threads(void);

/* An event that samples CPU time, with a copy of this many bytes of the stack. */
struct perf_event_attr tl_records_of_samples(uint64_t period, uint32_t stack_size, bool kernel);

/* `header` starts a whole record of one of those events. */
tl_perf_record tl_record_decode(const struct perf_event_header *header, bool from_sampling_event);

#endif
