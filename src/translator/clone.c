/* The starts and ends of threads and processes. */
#include "translator/assemble.h"
#include "translator/dispatch.h"
#include "translator/model/model.h"
#include "translator/paths/paths.h"
#include "translator/process.h"
#include "translator/runtime.h"
#include "translator/signals.h"
#include "translator/syscalls.h"
#include "translator/trampolines.h"

#include <asm/prctl.h>
#include <sched.h>

enum { FLAGS, STACK, PARENT_TID, CHILD_TID, TLS };

static void become_child(tl_thread *thread, uint64_t stack)
{
    for (tl_thread *other = tl_threads; other; other = other->next)
        other->in_use = other == thread;
    if (stack)
        thread->registers[TL_RSP] = stack;
    tl_signals_adopt(thread);
    thread->is_vforked = false;
    tl_process.thread_count = 1;
    tl_process.vforked_count = 0;
    tl_model_keep_only(thread);
    tl_process_forget();
}

/* The lock is held throughout, so the child gets a cache that nobody is changing. */
static long fork_process(tl_system_call *call)
{
    uint64_t stack = call->arguments[STACK];
    call->arguments[STACK] = 0;
    tl_process.ledger->running++;
    tl_mutex_lock(&tl_assembler_lock);
    long result = tl_call_make(call);
    tl_mutex_unlock(&tl_assembler_lock);
    if (result < 0)
        tl_process.ledger->running--;
    if (result == 0)
        become_child(call->thread, stack);
    return result;
}

void tl_clone_start(tl_thread *thread)
{
    tl_syscall(SYS_arch_prctl, ARCH_SET_GS, thread);
    tl_lock();
    tl_continue(thread, thread->registers[TL_RCX]);
}

static tl_thread *create_child(const tl_system_call *call)
{
    /* Code translated so far has the first thread's addresses built in. */
    if (!tl_process.shares_code)
        tl_cache_discard(0, UINT64_MAX);
    tl_process.shares_code = true;

    const tl_thread *parent = call->thread;
    tl_thread *child = tl_thread_create();
    if (!child)
        return NULL;
    if (!tl_paths_start_thread(child) || !tl_model_start_thread(child)) {
        child->in_use = false;
        return NULL;
    }
    memcpy(child->registers, parent->registers, sizeof child->registers);
    child->flags = parent->flags;
    child->signal_mask = parent->signal_mask;
    child->pause = parent->pause;
    child->actions = parent->actions;
    child->is_vforked = !(call->arguments[FLAGS] & CLONE_THREAD);
    child->tried_exec = false;
    if (call->arguments[STACK])
        child->registers[TL_RSP] = call->arguments[STACK];
    tl_call_set_result(child, call->exit->pc, 0);
    return child;
}

/* A vforked child's counts stay in this address space, to be handed in with its parent's. */
static long share_memory(const tl_system_call *call)
{
    const uint64_t *a = call->arguments;
    tl_thread *child = create_child(call);
    if (!child)
        return -ENOMEM;
    bool is_vforked = child->is_vforked;
    tl_actions own_actions = *child->actions; /* the parent waits, so this outlasts the child */
    if (!(a[FLAGS] & CLONE_SIGHAND))
        child->actions = &own_actions;

    tl_process.thread_count++;
    tl_process.vforked_count += is_vforked;
    tl_unlock();
    long result = tl_trampoline_clone(a[FLAGS], child, a[PARENT_TID], a[CHILD_TID], a[TLS]);
    tl_lock();
    tl_process.vforked_count -= is_vforked;
    if (result < 0 || is_vforked) {
        tl_process.thread_count--;
        child->actions = NULL;
        child->in_use = false;
    }
    return result;
}

long tl_on_clone(tl_system_call *call)
{
    uint64_t *a = call->arguments;
    if (call->number != SYS_clone) {
        a[FLAGS] = SIGCHLD | (call->number == SYS_vfork ? CLONE_VM | CLONE_VFORK : 0);
        a[STACK] = 0;
        call->number = SYS_clone;
    }
    if ((a[FLAGS] & CLONE_VM) && !(a[FLAGS] & (CLONE_THREAD | CLONE_VFORK)))
        tl_call_refuse(call, "starts a process that shares its memory, which cannot be followed");

    long result = a[FLAGS] & CLONE_VM ? share_memory(call) : fork_process(call);
    if (result > 0 && !(a[FLAGS] & CLONE_THREAD))
        tl_process.ledger->processes++;
    if (result > 0 && !tl_thread_is_quiet(call->thread))
        tl_hint(a[FLAGS] & CLONE_THREAD ? TL_HINT_THREADS : TL_HINT_PROCESSES);
    return result;
}

long tl_on_exit(tl_system_call *call)
{
    if (call->thread->is_vforked) {
        tl_unlock();
    } else if (call->number == SYS_exit_group || --tl_process.thread_count == 0) {
        tl_process_end(); /* keeping the lock, so that no other thread ends the process too */
    } else {
        tl_unlock();
        tl_trampoline_end_thread(call->arguments[0]);
    }
    return tl_call_make(call);
}
