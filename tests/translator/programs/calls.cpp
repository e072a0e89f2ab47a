// calls: reaches `leaf` in every awkward way. A call of leaf(n) runs 2n + 1 instructions.
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define FUNCTION(name, body)                                                             \
    ".text; .globl " name "; .type " name ", @function; " name ": .cfi_startproc; " body \
    "; .cfi_endproc; .size " name ", . - " name "\n"

__asm__(FUNCTION("leaf", "1: dec %rdi; jnz 1b; ret"));
__asm__(FUNCTION("tail", "mov $-1, %r11; .byte 0xeb, leaf - 1f; 1:")); // a short jump
__asm__(FUNCTION("tail_by_pointer", "lea leaf(%rip), %rax; jmp *%rax"));
__asm__(FUNCTION("tail_if", "test %rdi, %rdi; jnz leaf; ret"));
__asm__(FUNCTION("falls", "nop") FUNCTION("fallen_into", "nop; ret"));
__asm__(FUNCTION("ends_in_call", "call leaf") FUNCTION("returned_into", "nop; nop; ret"));
__asm__(FUNCTION("by_thunk", "lea leaf(%rip), %rax; call 1f; ud2; 1: mov %rax, (%rsp); ret"));
__asm__(FUNCTION("either", "test %rdi, %rdi; jz 1f; nop; nop; ret; 1: nop; ret"));
__asm__(FUNCTION("ask_pid", "mov $39, %eax; syscall; ret"));
// No unwind table lists this, so all its counters are in the hash table.
__asm__(".text; .globl unlisted; .type unlisted, @function\n"
        "unlisted: push %rdi; call leaf; pop %rdi; lea leaf(%rip), %rax; call *%rax; ret\n"
        ".size unlisted, . - unlisted");
__asm__(FUNCTION("ping", "dec %rdi; jz 1f; jmp pong; 1: ret"));
__asm__(FUNCTION("pong", "jmp ping"));

// The barrier keeps the last call from becoming a jump.
#define PLAIN(name, ...)                                  \
    __attribute__((noinline, used)) void name(long depth) \
    {                                                     \
        __VA_ARGS__;                                      \
        __asm__ volatile("" : : "r"(depth));              \
    }

extern "C" {
void leaf(long turns), tail(long turns), tail_by_pointer(long turns), ping(long turns);
void tail_if(long turns), falls(long), by_thunk(long turns), either(long way), ask_pid(long);
void unlisted(long turns), ends_in_call(long turns), odd(long depth);

static jmp_buf landing;
static ucontext_t home, fibres[3];
static volatile sig_atomic_t ticks;

PLAIN(often, for (volatile int i = 0; i < 5000; i = i + 1) leaf(3))
PLAIN(recursive, if (depth) recursive(depth - 1); else leaf(10))
PLAIN(even, if (depth) odd(depth - 1); else leaf(20))
PLAIN(odd, even(depth - 1))
PLAIN(deep_b, void deep_a(long); deep_a(depth))
PLAIN(deep_a, if (depth) deep_b(depth - 1))
PLAIN(leaper, if (depth == 0) longjmp(landing, 1))
PLAIN(after_longjmp, if (!setjmp(landing)) leaper(depth); leaf(30))
PLAIN(thrower, if (depth == 0) throw 1)
PLAIN(
    after_throw, try { thrower(depth); } catch (int) { leaf(40); })
PLAIN(handler, leaf(50))
PLAIN(after_signal, raise(SIGUSR1); leaf(60))
PLAIN(in_thread, leaf(70))
PLAIN(in_child, leaf(80))
PLAIN(fibre_a, for (volatile int i = 0; i < 3; i = i + 1) leaf(90), swapcontext(&fibres[0], &home))
PLAIN(fibre_b, for (volatile int i = 0; i < 3; i = i + 1) leaf(100), swapcontext(&fibres[1], &home))
PLAIN(scheduler, for (volatile int i = 0; i < 6; i = i + 1) swapcontext(&home, &fibres[i % 2]),
      leaf(110))
PLAIN(wandering, swapcontext(&fibres[2], &home); leaf(120); setcontext(&home))
PLAIN(fibre_c, wandering(depth))
PLAIN(sinking_b, void sinking_a(long); sinking_a(depth))
PLAIN(sinking_a, if (depth) sinking_b(depth - 1); else wandering(depth))
PLAIN(deep_fibre, static volatile long pairs = 300; sinking_a(pairs))
PLAIN(run_fibre_c, swapcontext(&home, &fibres[2]))
PLAIN(unwinding, if (depth) unwinding(depth - 1); leaf(1))
PLAIN(one_way, either(0))
PLAIN(other_way, either(1); either(1))
PLAIN(asking, ask_pid(0); ask_pid(0); ask_pid(0))
PLAIN(tick, ticks = ticks + 1)
PLAIN(every_way, leaf(1); tail(1); tail_if(1); tail_by_pointer(1); unlisted(1); lrand48())
}

template <typename To, typename From> static To cast(From function)
{
    return reinterpret_cast<To>(reinterpret_cast<void (*)()>(function));
}

static void make_fibre(int number, void (*function)(long))
{
    static char stacks[3][1 << 15];
    getcontext(&fibres[number]);
    fibres[number].uc_stack = {stacks[number], 0, sizeof stacks[number]};
    makecontext(&fibres[number], cast<void (*)()>(function), 0);
}

static void move_fibre_to_a_thread(void (*function)(long))
{
    pthread_t thread;
    make_fibre(2, function);
    run_fibre_c(0);
    pthread_create(&thread, nullptr, cast<void *(*)(void *)>(run_fibre_c), nullptr);
    pthread_join(thread, nullptr);
}

// Each turn makes the same calls, and signals land all over them.
static int call_under_signals()
{
    const itimerval often = {{0, 100}, {0, 100}}, never = {};
    signal(SIGALRM, cast<void (*)(int)>(tick));
    setitimer(ITIMER_REAL, &often, nullptr);
    while (ticks < 2000)
        every_way(0);
    return setitimer(ITIMER_REAL, &never, nullptr);
}

int main(int argc, char **argv)
{
    static volatile long zero;
    if (argc > 1 && strcmp(argv[1], "signals") == 0)
        return call_under_signals();
    if (argc > 1 && strcmp(argv[1], "deep-fibre") == 0) {
        move_fibre_to_a_thread(deep_fibre);
        return 0;
    }
    if (argc > 1) {
        deep_a(zero + 1000);
        return 0;
    }
    often(zero);
    tail(1);
    tail_by_pointer(2);
    tail_if(0);
    tail_if(4);
    falls(0);
    ends_in_call(8);
    ends_in_call(8);
    by_thunk(5);
    unlisted(6);
    one_way(zero);
    other_way(zero);
    asking(zero);
    unwinding(zero + 10000);
    leaf(7);
    ping(1000);
    recursive(zero + 1000);
    even(zero + 2);
    after_longjmp(zero);
    after_throw(zero);
    signal(SIGUSR1, cast<void (*)(int)>(handler));
    after_signal(zero);
    pthread_t thread;
    pthread_create(&thread, nullptr, cast<void *(*)(void *)>(in_thread), nullptr);
    pthread_join(thread, nullptr);
    if (fork() == 0) {
        in_child(zero);
        _exit(0);
    }
    wait(nullptr);
    make_fibre(0, fibre_a);
    make_fibre(1, fibre_b);
    scheduler(zero);
    move_fibre_to_a_thread(fibre_c);
}
