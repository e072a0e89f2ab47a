/* Work whose cost is known in advance. */
#ifndef TESTS_SUPPORT_WORK_H
#define TESTS_SUPPORT_WORK_H

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static inline double clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline void spin_ns(clockid_t clock, double ns)
{
    for (double start = clock_ns(clock); clock_ns(clock) - start < ns;)
        continue;
}

/* One page fault for each page. */
__attribute__((no_sanitize_address)) static inline void touch_pages(size_t count)
{
    size_t page = (size_t)getpagesize();
    char *pages = (char *)mmap(NULL, count * page, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        abort();
    madvise(pages, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        ((volatile char *)pages)[i * page] = 1;
    munmap(pages, count * page);
}

/* Exactly two instructions, one of them a branch, for each of at least one turn. */
static inline void two_instructions(uint64_t turns)
{
#ifdef __x86_64__
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#else
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#endif
}

#endif
