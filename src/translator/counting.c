#include "translator/counting.h"

/* Neighbouring blocks take turns among several slots, lest each wait for the other's store. */
enum { TURNS = 4 };

typedef struct {
    uint16_t slots[TURNS]; /* plus one */
    uint8_t turn;
} size_class;

static size_class classes[TL_BLOCK_INSTRUCTIONS + TL_DEFERRED_INSTRUCTIONS + 1]
                         [TL_BLOCK_BRANCHES + TL_DEFERRED_BRANCHES + 1][2];
_Static_assert(sizeof classes / sizeof(size_class) * TURNS <= TL_MAX_SLOTS, "slots can't run out");

static tl_block_size sizes[TL_MAX_SLOTS];
static unsigned slot_count;

unsigned tl_count_slot(tl_block_size size)
{
    size_class *class = &classes[size.instructions][size.branches][size.syscalls];
    /* A long block outlasts a store, and needs no turns. */
    uint16_t *slot = &class->slots[size.instructions > 16 ? 0 : class->turn++ % TURNS];
    if (!*slot) {
        sizes[slot_count] = size;
        *slot = (uint16_t)(slot_count + 1);
        /* Pairs with the load in tl_count_ever, which may run without the lock. */
        __atomic_store_n(&slot_count, slot_count + 1, __ATOMIC_RELEASE);
    }
    return *slot - 1U;
}

tl_exact_counts tl_count_ever(const tl_thread *thread)
{
    uint64_t instructions = 0, branches = 0, syscalls = 0;
    unsigned count = __atomic_load_n(&slot_count, __ATOMIC_ACQUIRE);
    for (unsigned i = 0; i < count; i++) {
        uint64_t runs = __atomic_load_n(&thread->slots[i], __ATOMIC_RELAXED);
        instructions += runs * sizes[i].instructions;
        branches += runs * sizes[i].branches;
        syscalls += runs * sizes[i].syscalls;
    }
    tl_exact_counts counts = thread->correction;
    counts.value[TL_EXACT_INSTRUCTIONS] += instructions;
    counts.value[TL_EXACT_BRANCHES] += branches;
    counts.value[TL_EXACT_SYSCALLS] += syscalls;
    counts.value[TL_EXACT_REP_ITERATIONS] += thread->rep_before - thread->rep_after;
    return counts;
}

tl_exact_counts tl_count_thread(const tl_thread *thread)
{
    tl_exact_counts counts = tl_count_ever(thread);
    for (size_t i = 0; i < TL_EXACT_COUNTS; i++)
        counts.value[i] -= thread->inherited.value[i];
    return counts;
}

tl_exact_counts tl_count_all(void)
{
    tl_exact_counts total = {0};
    for (const tl_thread *thread = tl_threads; thread; thread = thread->next) {
        tl_exact_counts counts = tl_count_ever(thread);
        for (size_t i = 0; i < TL_EXACT_COUNTS; i++)
            total.value[i] += counts.value[i];
    }
    return total;
}
