#include "translator/thread.h"

#include "translator/counting.h"
#include "translator/runtime.h"

#include <sys/mman.h>

enum { STACK_SIZE = 64 << 10 };

tl_thread *tl_threads;

static tl_thread *allocate(void)
{
    size_t size = STACK_SIZE + sizeof(tl_thread);
    char *memory = NULL;
    if (tl_threads)
        memory = tl_reserve(size);
    else if (tl_reserve_at(TL_FIRST_THREAD, size, PROT_READ | PROT_WRITE))
        memory = (char *)TL_FIRST_THREAD;
    if (!memory)
        return NULL;
    tl_thread *thread = (tl_thread *)(memory + STACK_SIZE);
    thread->self = thread;
    thread->next = tl_threads;
    return tl_threads = thread;
}

tl_thread *tl_thread_create(void)
{
    tl_thread *thread = tl_threads;
    /* Pairs with the store in tl_trampoline_end_thread. */
    while (thread && __atomic_load_n(&thread->in_use, __ATOMIC_ACQUIRE))
        thread = thread->next;
    if (!thread)
        thread = allocate();
    if (thread) {
        thread->in_use = true;
        thread->inherited = tl_count_ever(thread);
    }
    return thread;
}
