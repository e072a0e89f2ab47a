#include "measure/sampling/records.h"

#include "core/base/memory.h"
#include <time.h>

/* The kernel's numbers for the registers that unwinding needs. It writes them in rising order. */
#ifdef __aarch64__
enum { FP_NUMBER = 29, SP_NUMBER = 31, PC_NUMBER = 32, LINK_MASK = 1 << 30 };
#else
enum { FP_NUMBER = 6, SP_NUMBER = 7, PC_NUMBER = 8, LINK_MASK = 0 };
#endif

/* Every record has the pid with the tid, the time and the id: a sample first, and the rest last. */
enum { IDENTITY_WORDS = 3 };

static struct perf_event_attr software_event(uint64_t config)
{
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof(struct perf_event_attr),
                                    .config = config,
                                    .sample_type =
                                        PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID,
                                    .sample_id_all = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC};
}

struct perf_event_attr tl_records_of_threads(void)
{
    struct perf_event_attr attr = software_event(PERF_COUNT_SW_DUMMY);
    attr.task = attr.comm = attr.comm_exec = attr.mmap = attr.mmap2 = attr.context_switch = 1;
    return attr;
}

struct perf_event_attr tl_records_of_samples(uint64_t period, uint32_t stack_size, bool kernel)
{
    struct perf_event_attr attr = software_event(PERF_COUNT_SW_CPU_CLOCK);
    attr.sample_period = period;
    attr.sample_type |=
        PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user =
        UINT64_C(1) << FP_NUMBER | UINT64_C(1) << SP_NUMBER | UINT64_C(1) << PC_NUMBER | LINK_MASK;
    attr.sample_stack_user = stack_size;
    attr.exclude_kernel = attr.exclude_callchain_kernel = !kernel;
    attr.exclude_callchain_user = 1;
    return attr;
}

/* Two 32-bit numbers that share a word. Both of our processors are little-endian. */
static pid_t first_half(uint64_t word)
{
    return (pid_t)(uint32_t)word;
}

static pid_t second_half(uint64_t word)
{
    return (pid_t)(word >> 32);
}

static void decode_sample(const uint64_t *word, tl_perf_record *record)
{
    record->kind = TL_RECORD_SAMPLE;
    record->period = *word++;
    size_t depth = *word++, markers = depth && *word >= PERF_CONTEXT_MAX;
    record->kernel_frames = word + markers;
    record->kernel_depth = depth - markers;
    word += depth;
    if (*word++ != PERF_SAMPLE_REGS_ABI_64)
        return;
    tl_stack_copy *stack = &record->stack;
    stack->registers.fp = *word++;
    stack->registers.link = LINK_MASK ? *word++ : 0;
    stack->registers.sp = *word++;
    stack->registers.pc = *word++;
    stack->registers.interrupted = stack->knows_fp = true;
    uint64_t room = *word++;
    stack->bytes = (const uint8_t *)word;
    stack->size = room ? word[room / sizeof *word] : 0;
    /* The kernel's copy also stops at a page that it would have to fault in. */
    stack->is_partial = true;
}

static void decode_mapping(const uint64_t *word, tl_perf_record *record)
{
    enum { START = 1, LENGTH, OFFSET, DEVICE, INODE, GENERATION, PROTECTION, PATH };
    record->kind = TL_RECORD_MAP;
    record->code = (tl_mapped_range){
        word[START], word[START] + word[LENGTH], word[OFFSET],     word[DEVICE],
        word[INODE], (const char *)&word[PATH],  word[GENERATION], .is_code = true};
}

static tl_record_kind kind_of_switch(unsigned misc)
{
    if (!(misc & PERF_RECORD_MISC_SWITCH_OUT))
        return TL_RECORD_SWITCH_IN;
    return misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? TL_RECORD_PREEMPT : TL_RECORD_BLOCK;
}

tl_perf_record tl_record_decode(const struct perf_event_header *header, bool from_sampling_event)
{
    const uint64_t *body = (const uint64_t *)(const void *)(header + 1);
    size_t words = (header->size - sizeof *header) / sizeof *body;
    if (words < IDENTITY_WORDS)
        return (tl_perf_record){0};
    const uint64_t *identity =
        header->type == PERF_RECORD_SAMPLE ? body : body + words - IDENTITY_WORDS;
    tl_perf_record record = {.pid = first_half(identity[0]),
                             .tid = second_half(identity[0]),
                             .time = identity[1],
                             .id = identity[2]};
    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        decode_sample(body + IDENTITY_WORDS, &record);
        break;
    case PERF_RECORD_SWITCH:
        record.kind = kind_of_switch(header->misc);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record.kind = header->type == PERF_RECORD_FORK ? TL_RECORD_FORK : TL_RECORD_EXIT;
        record.subject_pid = first_half(body[0]);
        record.subject_tid = first_half(body[1]);
        break;
    case PERF_RECORD_COMM:
        record.kind = header->misc & PERF_RECORD_MISC_COMM_EXEC ? TL_RECORD_EXEC : TL_RECORD_RENAME;
        record.subject_pid = first_half(body[0]);
        record.subject_tid = second_half(body[0]);
        record.name = (const char *)&body[1];
        break;
    case PERF_RECORD_MMAP2:
        decode_mapping(body, &record);
        break;
    case PERF_RECORD_LOST:
        record.kind = from_sampling_event ? TL_RECORD_LOST_SAMPLES : TL_RECORD_LOST_OTHERS;
        record.lost = body[1];
        break;
    default:
        break;
    }
    return record;
}
