#include "runtime/heap/records.h"

#include "core/base/memory.h"
#include "core/base/thread.h"

/* Each new thread looks at this many records for one whose thread has ended. Hearing of a thread's
 * end would take pthread_setspecific, which may itself allocate. */
enum { SEARCH_LENGTH = 8, BLOCK_RECORDS = 16 };

tl_heap_thread *_Atomic tl_heap_threads;
_Atomic uint64_t tl_heap_lapses;
/* Calls that are not the user's, or that have no record, are counted here and never read. */
static tl_heap_thread discard;
TL_LOCAL_DEFINE(tl_heap_current);
TL_LOCAL_DEFINE(tl_heap_current_entry);

TL_LOCAL_DECLARE(tl_heap_thread *, tl_heap_own);
TL_LOCAL_DECLARE(unsigned, tl_heap_ignoring);
TL_LOCAL_DEFINE(tl_heap_own);
TL_LOCAL_DEFINE(tl_heap_ignoring);
static tl_heap_thread *_Atomic search_from;

static bool take_over(tl_heap_thread *record, int tid)
{
    int holder = record->tid;
    bool vacant = !holder || tl_thread_is_gone(holder);
    if (!vacant || !atomic_compare_exchange_strong(&record->tid, &holder, tid))
        return false;
    record->holders++;
    return true;
}

static tl_heap_thread *find_vacant(int tid)
{
    tl_heap_thread *record = search_from;
    for (int i = 0; i < SEARCH_LENGTH && (record || (record = tl_heap_threads)); i++) {
        search_from = record->next;
        if (take_over(record, tid))
            return record;
        record = record->next;
    }
    return NULL;
}

static tl_heap_thread *add_block(int tid)
{
    tl_heap_thread *block = tl_map(BLOCK_RECORDS * sizeof *block);
    if (!block)
        return NULL;
    for (int i = 1; i < BLOCK_RECORDS; i++)
        block[i - 1].next = &block[i];
    block->tid = tid;
    tl_heap_thread *head = tl_heap_threads;
    do
        block[BLOCK_RECORDS - 1].next = head;
    while (!atomic_compare_exchange_weak(&tl_heap_threads, &head, block));
    search_from = block->next;
    return block;
}

tl_heap_thread *tl_heap_own_record(void)
{
    tl_heap_thread *own = TL_MINE(tl_heap_own);
    if (!own) {
        TL_KEEP_ERRNO;
        int tid = tl_thread_id();
        own = find_vacant(tid);
        own = own ? own : add_block(tid);
        TL_SET_MINE(tl_heap_own, own);
    }
    return own;
}

tl_heap_thread *tl_heap_attach(void)
{
    tl_heap_thread *record = TL_MINE(tl_heap_ignoring) ? &discard : tl_heap_own_record();
    TL_SET_MINE(tl_heap_current, record);
    if (record)
        return record;
    tl_heap_lapses++;
    return &discard;
}

void tl_heap_set_ignoring(bool ignoring)
{
    unsigned depth = TL_MINE(tl_heap_ignoring);
    depth = ignoring ? depth + 1 : depth - (depth > 0);
    TL_SET_MINE(tl_heap_ignoring, depth);
    TL_SET_MINE(tl_heap_current_entry, NULL);
    TL_SET_MINE(tl_heap_current, depth ? &discard : TL_MINE(tl_heap_own));
}

void tl_heap_records_forked(void)
{
    tl_heap_thread *own = TL_MINE(tl_heap_own);
    if (own)
        own->tid = tl_thread_id();
}
