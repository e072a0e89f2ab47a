#include "translator/signals.h"

#include "translator/dispatch.h"
#include "translator/model/model.h"
#include "translator/model/trace.h"
#include "translator/paths/paths.h"
#include "translator/process.h"
#include "translator/recover.h"
#include "translator/runtime.h"
#include "translator/syscalls.h"
#include "translator/trampolines.h"

enum {
    HAS_RESTORER = 0x04000000,
    TRAP_FLAG = 0x100,
    DIRECTION_FLAG = 0x400,
    RESUME_FLAG = 0x10000
};

#define BIT(number) (1UL << ((number)-1))
#define UNCATCHABLE (BIT(SIGKILL) | BIT(SIGSTOP))

/* Kept in a signal frame, in words that the kernel reserves and ignores. */
typedef struct {
    uint64_t seal;
    tl_pause pause;
} frame_note;

#define SEAL 0x74616c6c79736967UL

static tl_actions process_actions;

static frame_note *note_in(ucontext_t *context)
{
    return (frame_note *)(&context->uc_mcontext.fpregs + 1);
}

static bool is_fatal(int number)
{
    const uint64_t harmless = BIT(SIGCHLD) | BIT(SIGCONT) | BIT(SIGURG) | BIT(SIGWINCH) |
                              BIT(SIGTSTP) | BIT(SIGTTIN) | BIT(SIGTTOU);
    /* The first process of a container is immune to default actions. */
    return !((harmless | UNCATCHABLE) & BIT(number)) && tl_syscall(SYS_getpid) != 1;
}

static long set_in_kernel(int number, const tl_action *action, tl_action *old)
{
    return tl_syscall(SYS_rt_sigaction, number, action, old, sizeof action->mask);
}

static long install(int number, const tl_action *wanted, tl_action *old)
{
    tl_action ours = {(uint64_t)tl_trampoline_signal, wanted->flags, wanted->restorer, UINT64_MAX};
    if (wanted->handler == (uint64_t)SIG_DFL && is_fatal(number))
        ours.flags = HAS_RESTORER | SA_ONSTACK;
    else if (wanted->handler == (uint64_t)SIG_DFL || wanted->handler == (uint64_t)SIG_IGN)
        return set_in_kernel(number, wanted, old);
    ours.flags = (ours.flags | SA_SIGINFO) & ~(uint64_t)SA_RESETHAND;
    return set_in_kernel(number, &ours, old);
}

void tl_signals_start(tl_thread *thread)
{
    thread->actions = &process_actions;
    for (int number = 1; number <= TL_SIGNALS; number++) {
        tl_action *inherited = &process_actions.of[number];
        if (set_in_kernel(number, NULL, inherited) == 0 && inherited->handler == (uint64_t)SIG_DFL)
            install(number, inherited, NULL);
    }
}

void tl_signals_adopt(tl_thread *thread)
{
    process_actions = *thread->actions;
    thread->actions = &process_actions;
}

void tl_signals_release(tl_actions *actions)
{
    for (int number = 1; !actions->is_released && number <= TL_SIGNALS; number++) {
        tl_action current = {0};
        set_in_kernel(number, NULL, &current);
        if (current.handler == (uint64_t)tl_trampoline_signal)
            set_in_kernel(number, &actions->of[number], NULL);
    }
    actions->is_released = true;
}

long tl_on_sigaction(tl_system_call *call)
{
    int number = (int)call->arguments[0];
    uint64_t wanted_at = call->arguments[1], old_at = call->arguments[2];
    if (number < 1 || number > TL_SIGNALS || call->arguments[3] != sizeof(uint64_t) ||
        (wanted_at && !tl_can_read(wanted_at, sizeof(tl_action))))
        return tl_call_make(call); /* which fails */

    tl_action *kept = &call->thread->actions->of[number], old = {0};
    tl_action wanted = wanted_at ? *(const tl_action *)wanted_at : *kept;
    long status = wanted_at ? install(number, &wanted, &old) : set_in_kernel(number, NULL, &old);
    if (status < 0)
        return status;
    if (old.handler == (uint64_t)tl_trampoline_signal)
        old = *kept;
    *kept = wanted;
    kept->mask &= ~UNCATCHABLE;
    if (old_at && !tl_can_write(old_at, sizeof old))
        return -EFAULT;
    if (old_at)
        *(tl_action *)old_at = old;
    return 0;
}

static _Noreturn void die(const tl_thread *thread, int number)
{
    uint64_t only = BIT(number);
    if (thread->is_vforked)
        tl_unlock();
    else
        tl_process_end();
    set_in_kernel(number, &(tl_action){0}, NULL);
    tl_syscall(SYS_tgkill, tl_syscall(SYS_getpid), tl_syscall(SYS_gettid), number);
    tl_syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &only, 0, sizeof only);
    for (;;)
        tl_syscall(SYS_exit_group, 128 + number);
}

static void restore_program_state(tl_thread *thread, siginfo_t *info, ucontext_t *context)
{
    const greg_t *pc = &context->uc_mcontext.gregs[REG_RIP];
    bool names_pc = info->si_code > 0 && info->si_addr == (void *)*pc;
    tl_recover(thread, &context->uc_mcontext);
    if (names_pc)
        info->si_addr = (void *)*pc;
    if (context->uc_mcontext.gregs[REG_EFL] & TRAP_FLAG)
        tl_refuse("single-steps itself with the trap flag, which cannot be counted");
}

static void enter_handler(tl_thread *thread, int number, const tl_action *action,
                          ucontext_t *context)
{
    /* A handler is the program's code, whatever it interrupted. */
    *note_in(context) = (frame_note){SEAL, thread->pause};
    thread->pause = (tl_pause){.suspensions = tl_process.start != 0};
    thread->flags = (uint64_t)context->uc_mcontext.gregs[REG_EFL] &
                    ~(uint64_t)(TRAP_FLAG | DIRECTION_FLAG | RESUME_FLAG);
    thread->signal_mask = *(const uint64_t *)&context->uc_sigmask | action->mask;
    if (!(action->flags & SA_NODEFER))
        thread->signal_mask |= BIT(number);
    if (action->flags & SA_RESETHAND) {
        thread->actions->of[number].handler = (uint64_t)SIG_DFL;
        install(number, &thread->actions->of[number], NULL);
    }
}

static _Noreturn void return_from_frame(tl_thread *thread, ucontext_t *context)
{
    greg_t *pc = &context->uc_mcontext.gregs[REG_RIP];
    tl_paths_go_on(thread, (uint64_t)*pc);
    *pc = (greg_t)tl_cache_find((uint64_t)*pc, tl_thread_is_quiet(thread));
    greg_t *r11 = &context->uc_mcontext.gregs[REG_R11];
    *r11 = (greg_t)tl_trace_enter(thread, (uint64_t)*pc, (uint64_t)*r11);
    if (tl_is_refused())
        tl_signals_release(thread->actions);
    thread->registers[TL_RSP] = (uint64_t)context;
    tl_unlock();
    tl_trampoline_sigreturn();
}

void tl_signal_deliver(int number, siginfo_t *info, ucontext_t *context, tl_thread *thread,
                       uint64_t frame)
{
    tl_lock();
    tl_exec_note_failure(thread);
    restore_program_state(thread, info, context);
    /* The signal may have come between filling the trace and checking it. */
    tl_model_replay(thread);
    tl_action action = thread->actions->of[number];
    if (action.handler == (uint64_t)SIG_DFL && is_fatal(number))
        die(thread, number);
    /* Another thread has just changed the action. */
    if (action.handler == (uint64_t)SIG_DFL || action.handler == (uint64_t)SIG_IGN)
        return_from_frame(thread, context);

    tl_hint(TL_HINT_SIGNALS);
    enter_handler(thread, number, &action, context);
    thread->registers[TL_RDI] = (uint64_t)number;
    thread->registers[TL_RSI] = (uint64_t)info;
    thread->registers[TL_RDX] = (uint64_t)context;
    thread->registers[TL_RAX] = 0;
    thread->registers[TL_RSP] = frame;
    tl_paths_enter_handler(thread, action.handler);
    tl_continue(thread, action.handler);
}

long tl_on_sigreturn(tl_system_call *call)
{
    tl_thread *thread = call->thread;
    ucontext_t *context = (ucontext_t *)thread->registers[TL_RSP];
    if (!tl_can_read((uint64_t)context, offsetof(ucontext_t, uc_sigmask)))
        tl_call_pass(call);
    frame_note *note = note_in(context);
    if (note->seal == SEAL)
        thread->pause = note->pause;
    note->seal = 0;
    tl_paths_leave_handler(thread, (uint64_t)context);
    return_from_frame(thread, context);
}
