#include <stdint.h>

int plugin_work(uint64_t turns);

int plugin_work(uint64_t turns)
{
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
    return NUMBER;
}
