#include "runtime/process/own_stack.h"

#include "core/base/memory.h"
#include "core/base/valgrind.h"
#include "runtime/process/lock.h"
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { USUAL_SIZE = 128 << 10, LARGE_SIZE = 2 << 20, POOL_BITS = 6, POOL_SIZE = 1 << POOL_BITS };

/* This lies at the top of its mapping. The stack grows down from it, towards a guard page. */
typedef struct own_stack {
    _Alignas(16) sigset_t blocked;
    sigset_t callers_mask;
    size_t size;
    unsigned valgrind_id;
} own_stack;

/* Each slot has a cache line to itself, and holds an idle stack or NULL. */
static struct {
    _Alignas(64) own_stack *_Atomic idle;
} pool[POOL_SIZE];

#ifdef __APPLE__
#define SWITCH_BEGIN ".text\n.private_extern _tl_call_on_stack\n.p2align 4\n_tl_call_on_stack:\n"
#define SWITCH_END ""
#else
#define SWITCH_BEGIN                                                          \
    ".pushsection .text\n.globl tl_call_on_stack\n.hidden tl_call_on_stack\n" \
    ".type tl_call_on_stack, %function\n.p2align 4\ntl_call_on_stack:\n"
#define SWITCH_END ".size tl_call_on_stack, . - tl_call_on_stack\n.popsection\n"
#endif

void tl_call_on_stack(void *argument, void (*function)(void *), void *top);

#if defined(__x86_64__)
__asm__(SWITCH_BEGIN ".cfi_startproc\n"
                     "push %rbp\n"
                     ".cfi_def_cfa_offset 16\n"
                     ".cfi_offset %rbp, -16\n"
                     "mov %rsp, %rbp\n"
                     ".cfi_def_cfa_register %rbp\n"
                     "mov %rdx, %rsp\n"
                     "call *%rsi\n"
                     "leave\n"
                     ".cfi_def_cfa %rsp, 8\n"
                     "ret\n"
                     ".cfi_endproc\n" SWITCH_END);
#elif defined(__aarch64__)
__asm__(SWITCH_BEGIN ".cfi_startproc\n"
                     "stp x29, x30, [sp, #-16]!\n"
                     "mov x29, sp\n"
                     ".cfi_def_cfa x29, 16\n"
                     ".cfi_offset x30, -8\n"
                     ".cfi_offset x29, -16\n"
                     "mov sp, x2\n"
                     "blr x1\n"
                     "mov sp, x29\n"
                     "ldp x29, x30, [sp], #16\n"
                     ".cfi_def_cfa sp, 0\n"
                     ".cfi_restore x30\n"
                     ".cfi_restore x29\n"
                     "ret\n"
                     ".cfi_endproc\n" SWITCH_END);
#else
void tl_call_on_stack(void *argument, void (*function)(void *), TL_UNUSED void *top)
{
    function(argument);
}
#endif

TL_NOINLINE static own_stack *map_stack(size_t size)
{
    TL_KEEP_ERRNO;
    size_t guard = (size_t)getpagesize();
    char *low = tl_map(size += guard);
    if (!low)
        return NULL;
    mprotect(low, guard, PROT_NONE);
    own_stack *stack = (own_stack *)(low + size) - 1;
    stack->size = size;
    /* Valgrind would take a switch to a nearby stack for a huge frame, and forbid all it spans. */
    stack->valgrind_id = VALGRIND_STACK_REGISTER(low, stack);
    tl_signals_fill_blockable(&stack->blocked);
    return stack;
}

TL_NOINLINE static void unmap_stack(own_stack *stack)
{
    VALGRIND_STACK_DEREGISTER(stack->valgrind_id);
    tl_unmap((char *)(stack + 1) - stack->size, stack->size);
}

/* Threads start their search at different slots, so each mostly gets back the stack it last had. */
static size_t first_slot(void)
{
    return (uintptr_t)pthread_self() * UINT64_C(0x9e3779b97f4a7c15) >> (64 - POOL_BITS);
}

static own_stack *take_idle(size_t first)
{
    for (size_t i = 0; i < POOL_SIZE; i++) {
        own_stack *_Atomic *slot = &pool[(first + i) % POOL_SIZE].idle, *stack;
        if (atomic_load_explicit(slot, memory_order_relaxed) &&
            (stack = atomic_exchange(slot, NULL)))
            return stack;
    }
    return NULL;
}

static bool keep_idle(size_t first, own_stack *stack)
{
    for (size_t i = 0; i < POOL_SIZE; i++) {
        own_stack *none = NULL;
        if (atomic_compare_exchange_strong(&pool[(first + i) % POOL_SIZE].idle, &none, stack))
            return true;
    }
    return false;
}

bool tl_on_own_stack(tl_own_stack_kind kind, void (*function)(void *), void *argument)
{
    size_t first = first_slot();
    own_stack *stack = kind == TL_STACK_LARGE ? NULL : take_idle(first);
    if (!stack && !(stack = map_stack(kind == TL_STACK_LARGE ? LARGE_SIZE : USUAL_SIZE)))
        return false;
    if (kind != TL_STACK_UNMASKED)
        pthread_sigmask(SIG_BLOCK, &stack->blocked, &stack->callers_mask);
    tl_call_on_stack(argument, function, stack);
    if (kind != TL_STACK_UNMASKED)
        pthread_sigmask(SIG_SETMASK, &stack->callers_mask, NULL);
    if (kind == TL_STACK_LARGE || !keep_idle(first, stack))
        unmap_stack(stack);
    return true;
}

bool tl_on_largest_stack(void (*function)(void *), void *argument)
{
    return tl_on_own_stack(TL_STACK_LARGE, function, argument) ||
           tl_on_own_stack(TL_STACK_USUAL, function, argument);
}

void tl_own_stacks_free(void)
{
    for (own_stack *stack; (stack = take_idle(0));)
        unmap_stack(stack);
}
