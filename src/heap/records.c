#include "heap/records.h"

#include "base/memory.h"
#include <sys/syscall.h>
#include <unistd.h>

/* Each new thread looks at this many records for one whose thread has ended. Hearing of a thread's
 * end would take pthread_setspecific, which may itself allocate. */
enum { SEARCH_LENGTH = 8, BLOCK_RECORDS = 16 };

tl_heap_thread *_Atomic tl_heap_threads;
_Atomic uint64_t tl_heap_lapses;
tl_heap_thread tl_heap_discard;
TL_THREAD_LOCAL tl_heap_thread *tl_heap_current;
TL_THREAD_LOCAL struct tl_thread_entry *tl_heap_current_entry;

static TL_THREAD_LOCAL tl_heap_thread *own;
static TL_THREAD_LOCAL unsigned ignoring_depth;
static tl_heap_thread *_Atomic search_from;

static int this_tid(void)
{
    return (int)syscall(SYS_gettid);
}

static bool take_over(tl_heap_thread *record, int tid)
{
    int holder = record->tid;
    bool vacant = !holder || (syscall(SYS_tgkill, getpid(), holder, 0) != 0 && errno == ESRCH);
    if (!vacant || !atomic_compare_exchange_strong(&record->tid, &holder, tid))
        return false;
    record->tenancy++;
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
    if (!own) {
        TL_KEEP_ERRNO;
        int tid = this_tid();
        own = find_vacant(tid);
        own = own ? own : add_block(tid);
    }
    return own;
}

tl_heap_thread *tl_heap_attach(void)
{
    tl_heap_current = ignoring_depth ? &tl_heap_discard : tl_heap_own_record();
    if (tl_heap_current)
        return tl_heap_current;
    tl_heap_lapses++;
    return &tl_heap_discard;
}

void tl_heap_set_ignoring(bool ignoring)
{
    ignoring_depth = ignoring ? ignoring_depth + 1 : ignoring_depth - (ignoring_depth > 0);
    tl_heap_current_entry = NULL;
    tl_heap_current = ignoring_depth ? &tl_heap_discard : own;
}

void tl_heap_records_forked(void)
{
    if (own)
        own->tid = this_tid();
}
