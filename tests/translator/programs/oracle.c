#include "oracle.h"

#include "core/exact/client.h"

#include <asm/prctl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Calls a function on a stack of fixed alignment, with the given flags set meanwhile. */
void call_with_flags(void (*function)(void), uint64_t flags, char *stack);
__asm__(".text\n"
        "call_with_flags: push %rbx; mov %rsp, %rbx; mov %rdx, %rsp\n"
        "    push %rsi; popfq; call *%rdi; push $0; popfq\n"
        "    mov %rbx, %rsp; pop %rbx; ret\n"
        ".globl only_return; only_return: ret");

enum { TRAP_FLAG = 0x100 };

static _Alignas(4096) char stack[1 << 20];
static tl_exact_counts steps;
static const uint8_t *previous_pc;
static uint64_t previous_rcx;

static bool is_one_of(uint8_t byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

static bool is_branch(const uint8_t *op)
{
    if (op[0] == 0xff)
        return (op[1] >> 3 & 7) == 2 || (op[1] >> 3 & 7) == 4;
    return op[0] >> 4 == 7 || (op[0] == 0x0f && op[1] >> 4 == 8) ||
           is_one_of(op[0], "\xc2\xc3\xe0\xe1\xe2\xe3\xe8\xe9\xeb");
}

/* Counts the instruction at `pc`, given where it led. */
static void count_step(const uint8_t *pc, const uint8_t *next, uint64_t rcx)
{
    const uint8_t *op = pc;
    bool repeats = false;
    for (; *op >> 4 == 4 || is_one_of(*op, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"); op++)
        repeats |= *op == 0xf2 || *op == 0xf3;
    if (repeats && *op >= 0xa4 && *op <= 0xaf) {
        steps.value[TL_EXACT_REP_ITERATIONS] += previous_rcx - rcx;
        if (next == pc)
            return; /* it traps after each iteration */
    }
    steps.value[TL_EXACT_INSTRUCTIONS]++;
    steps.value[TL_EXACT_BRANCHES] += is_branch(op);
    if (op[0] == 0x0f && op[1] == 0x05) {
        steps.value[TL_EXACT_SYSCALLS]++;
        if (next != op + 2) /* no trap follows a system call */
            count_step(op + 2, next, rcx);
    }
}

static void on_step(int number, siginfo_t *info, void *context)
{
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    (void)number, (void)info;
    if (previous_pc)
        count_step(previous_pc, (const uint8_t *)registers[REG_RIP], (uint64_t)registers[REG_RCX]);
    previous_pc = (const uint8_t *)registers[REG_RIP];
    previous_rcx = (uint64_t)registers[REG_RCX];
}

static tl_exact_counts difference(tl_exact_counts a, tl_exact_counts b)
{
    for (int i = 0; i < TL_EXACT_COUNTS; i++)
        a.value[i] -= b.value[i];
    return a;
}

static tl_exact_counts step(void (*function)(void))
{
    steps = (tl_exact_counts){0};
    previous_pc = NULL;
    call_with_flags(function, TRAP_FLAG, stack + sizeof stack);
    __asm__ volatile("" ::: "memory");
    return steps;
}

tl_exact_counts count_stepped(void (*function)(void))
{
    static char own_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack}, NULL);
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
    return difference(step(function), step(only_return));
}

static __attribute__((noinline)) tl_exact_counts translate(void (*function)(void))
{
    tl_exact_counts before = {0}, after = {0};
    tl_exact_read(false, &before);
    call_with_flags(function, 0, stack + sizeof stack);
    if (tl_exact_read(false, &after) < 0) {
        printf("not counted: %s\n", tl_exact_missing_reason());
        exit(1);
    }
    return difference(after, before);
}

tl_exact_counts count_translated(void (*function)(void))
{
    return difference(translate(function), translate(only_return));
}

bool in_native_child(void (*work)(void))
{
    int status = -1;
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        uint64_t base;
        syscall(SYS_arch_prctl, ARCH_GET_GS, &base); /* which makes the translator let go */
        if (tl_exact_is_counting())
            _exit(1);
        work();
        _exit(0);
    }
    return waitpid(child, &status, 0) == child && status == 0;
}

void *shared_memory(unsigned long size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    return memory;
}

bool counts_agree(const char *what, tl_exact_counts counted, tl_exact_counts expected)
{
    if (memcmp(&counted, &expected, sizeof counted) == 0)
        return true;
    for (int i = 0; i < TL_EXACT_COUNTS; i++)
        printf("%s: count %d is %" PRIu64 ", and should be %" PRIu64 "\n", what, i,
               counted.value[i], expected.value[i]);
    return false;
}
