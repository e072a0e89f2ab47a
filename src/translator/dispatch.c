#include "translator/dispatch.h"

#include "core/exact/request.h"
#include "translator/cache.h"
#include "translator/cpu.h"
#include "translator/model/model.h"
#include "translator/model/trace.h"
#include "translator/paths/paths.h"
#include "translator/pauses.h"
#include "translator/process.h"
#include "translator/profile.h"
#include "translator/runtime.h"
#include "translator/signals.h"
#include "translator/syscalls.h"
#include "translator/trampolines.h"

void tl_continue_in_cache(tl_thread *thread, uint64_t code)
{
    if (tl_is_refused())
        tl_signals_release(thread->actions);
    thread->resume = code;
    tl_unlock();
    tl_trampoline_resume();
}

static _Noreturn void continue_at_block(tl_thread *thread, uint64_t code)
{
    thread->registers[TL_R11] = tl_trace_enter(thread, code, thread->registers[TL_R11]);
    tl_continue_in_cache(thread, code);
}

void tl_continue(tl_thread *thread, uint64_t pc)
{
    tl_paths_go_on(thread, pc);
    continue_at_block(thread, tl_cache_find(pc, tl_thread_is_quiet(thread)));
}

static tl_sim_counts count_thread(tl_thread *thread)
{
    tl_sim_counts counts = {0};
    tl_exact_counts exact = tl_count_thread(thread);
    memcpy(counts.value, exact.value, sizeof exact.value);
    tl_model_fence(thread);
    tl_model_count_thread(thread, &counts);
    return counts;
}

static void answer(tl_thread *thread, uint64_t pc)
{
    uint64_t argument = thread->registers[TL_RSI];
    if (thread->registers[TL_RDI] >= TL_REQUEST_SIMULATED_THREAD && !tl_is_simulating())
        return;
    switch (thread->registers[TL_RDI]) {
    case TL_REQUEST_PROBE:
        break;
    case TL_REQUEST_READ_THREAD:
        *(tl_exact_counts *)argument = tl_count_thread(thread);
        break;
    case TL_REQUEST_READ_ALL:
        *(tl_exact_counts *)argument = tl_count_all();
        break;
    case TL_REQUEST_SIMULATED_THREAD:
        *(tl_sim_counts *)argument = count_thread(thread);
        break;
    case TL_REQUEST_SIMULATED_ALL:
        tl_model_fence(thread);
        *(tl_sim_counts *)argument = tl_process_counts();
        break;
    case TL_REQUEST_MODEL:
        *(tl_sim_model *)argument = (tl_sim_model){TL_SIM_VERSION, tl_process.appendix->processor};
        break;
    case TL_REQUEST_FORGET_BRANCHES:
        tl_model_fence(thread);
        tl_model_start_benchmark(thread);
        break;
    case TL_REQUEST_SUSPEND:
        thread->pause.suspensions++;
        break;
    case TL_REQUEST_RESUME:
        thread->pause.suspensions -= thread->pause.suspensions > 0;
        tl_paths_resume(thread, pc);
        tl_model_fence(thread);
        break;
    case TL_REQUEST_WEIGHT:
        tl_profile_set_weight((int64_t)argument);
        break;
    default:
        return;
    }
    thread->registers[TL_RAX] = 1;
}

/* Does what the exit stands for. Returns where the program goes on. */
static uint64_t serve(tl_thread *thread, const tl_exit *exit)
{
    switch (exit->kind) {
    case TL_EXIT_STALE:
        tl_cache_discard(exit->pc, exit->pc + 1);
        break;
    case TL_EXIT_CPUID:
        tl_cpu_cpuid(thread);
        break;
    case TL_EXIT_XGETBV:
        tl_cpu_xgetbv(thread);
        break;
    case TL_EXIT_REQUEST:
        if (!tl_is_refused())
            answer(thread, exit->pc);
        break;
    default: {
        uint64_t pc = tl_pause_serve(thread, exit);
        tl_paths_resume(thread, pc);
        return pc;
    }
    }
    return exit->pc;
}

/* It takes no lock, so threads replay side by side. */
static _Noreturn void make_room(tl_thread *thread, const tl_exit *exit)
{
    tl_model_replay(thread);
    thread->registers[TL_R11] = (uint64_t)thread->trace_cursor;
    thread->resume = exit->pc;
    tl_trampoline_resume();
}

void tl_dispatch(tl_thread *thread)
{
    tl_exit *exit = &tl_cache.exits[thread->exit];
    if (exit->kind == TL_EXIT_BUFFER_FULL)
        make_room(thread, exit);
    tl_lock();
    if (exit->kind == TL_EXIT_PATH)
        tl_continue_in_cache(thread, tl_paths_serve(thread, exit));
    if (tl_trace_displaces(thread) && exit->kind != TL_EXIT_SYSCALL)
        thread->registers[TL_R11] = thread->displaced;
    tl_exec_note_failure(thread);
    bool is_quiet = tl_thread_is_quiet(thread);
    if (exit->kind == TL_EXIT_LINK)
        continue_at_block(thread, tl_cache_link(exit, is_quiet));
    if (exit->kind == TL_EXIT_LOOKUP)
        continue_at_block(thread, tl_cache_list(thread->target, is_quiet));
    if (exit->kind == TL_EXIT_GUESS)
        continue_at_block(thread, tl_cache_guess(exit, thread->target));
    if (exit->kind == TL_EXIT_SYSCALL)
        tl_syscall_dispatch(thread, exit);
    tl_continue(thread, serve(thread, exit));
}
