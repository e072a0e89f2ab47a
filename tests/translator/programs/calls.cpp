// calls: reaches `leaf` in every awkward way. A call of leaf(n) runs 2n + 1 instructions.
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <pthread.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define FUNCTION(name, body)                                                             \
    ".text; .globl " name "; .type " name ", @function; " name ": .cfi_startproc; " body \
    "; .cfi_endproc; .size " name ", . - " name "\n"

__asm__(FUNCTION("leaf", "1: dec %rdi; jnz 1b; ret"));
__asm__(FUNCTION("tail", "mov $-1, %r11; .byte 0xeb, leaf - 1f; 1:")); // a short jump
__asm__(FUNCTION("tail_by_pointer", "lea leaf(%rip), %rax; jmp *%rax"));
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
void odd(long depth);

static jmp_buf landing;
static ucontext_t home, fibres[2];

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
}

template <typename To, typename From> static To cast(From function)
{
    return reinterpret_cast<To>(reinterpret_cast<void (*)()>(function));
}

static void make_fibre(int number, void (*function)(long))
{
    static char stacks[2][1 << 15];
    getcontext(&fibres[number]);
    fibres[number].uc_stack = {stacks[number], 0, sizeof stacks[number]};
    makecontext(&fibres[number], cast<void (*)()>(function), 0);
}

int main(int argc, char **)
{
    static volatile long zero;
    if (argc > 1) {
        deep_a(zero + 1000);
        return 0;
    }
    often(zero);
    tail(1);
    tail_by_pointer(2);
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
}
