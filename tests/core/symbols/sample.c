/* A library whose places the tests look up. Each function stores the address of one instruction,
 * and returns that instruction's line. */
#include <stdint.h>

#if defined(__x86_64__)
#define HERE(address) __asm__ volatile("lea 0(%%rip), %0; nop" : "=r"(address))
#elif defined(__aarch64__)
#define HERE(address) __asm__ volatile("adr %0, ." : "=r"(address))
#else
#define HERE(address) ((address) = 0)
#endif

int f(uintptr_t *address);
int outer(uintptr_t *address, int *call_line);
int mangled(uintptr_t *address) __asm__("_ZN5shape4areaEPm");

int f(uintptr_t *address)
{
    HERE(*address);
    return __LINE__ - 1;
}

int mangled(uintptr_t *address)
{
    HERE(*address);
    return __LINE__ - 1;
}

static inline __attribute__((always_inline)) int inner(uintptr_t *address)
{
    HERE(*address);
    return __LINE__ - 1;
}

static __attribute__((noinline)) int hidden(uintptr_t *address, int *call_line)
{
    return *call_line = __LINE__, inner(address);
}

int outer(uintptr_t *address, int *call_line)
{
    return hidden(address, call_line);
}
