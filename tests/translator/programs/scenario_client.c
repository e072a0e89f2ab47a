/* Counts read from inside the program. */
#include "core/exact/client.h"
#include "oracle.h"
#include "scenario.h"

#include <asm/prctl.h>
#include <errno.h>
#include <pthread.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static uint64_t instructions(bool all_threads)
{
    tl_exact_counts counts;
    REQUIRE(tl_exact_read(all_threads, &counts) == 0);
    return counts.value[TL_EXACT_INSTRUCTIONS];
}

/* Eight instructions before its return: a system call, a branch, and 100 iterations. */
void known_work(void);
__asm__(".text\n"
        "known_work: lea -100(%rsp), %rdi; mov $100, %ecx; rep stosb\n"
        "    mov $39, %eax; syscall; test %eax, %eax; jz 1f; nop\n"
        "1:  ret");

static void reading(void)
{
    REQUIRE(tl_exact_is_counting() && !tl_exact_missing_reason());
    REQUIRE(counts_agree("known work", count_translated(known_work),
                         (tl_exact_counts){{8, 1, 100, 1}}));
}

static void *spin_and_read(void *result)
{
    spin(turns);
    *(uint64_t *)result = instructions(false);
    return NULL;
}

static void reading_threads(void)
{
    uint64_t own = instructions(false), all = instructions(true), other;
    for (int i = 0; i < 2; i++) { /* the second reuses the first's counters */
        pthread_t id;
        REQUIRE(pthread_create(&id, NULL, spin_and_read, &other) == 0);
        pthread_join(id, NULL);
        REQUIRE(other >= 2 * turns && other < 2 * turns + 1000);
    }
    REQUIRE(instructions(false) - own < turns);
    REQUIRE(instructions(true) - all >= 4 * turns);
}

static void suspending(void)
{
    tl_exact_suspend();
    tl_exact_suspend();
    uint64_t before = instructions(false);
    spin(turns);
    tl_exact_resume();
    spin(turns);
    REQUIRE(instructions(false) == before);
    tl_exact_resume();
    spin(turns);
}

static void weighing(void)
{
    spin(turns);
    tl_exact_profile_weight(1);
    spin(3 * turns);
    tl_exact_profile_weight(-1);
    spin(turns);
    tl_exact_profile_weight(0);
    spin(turns);
}

static void asking_why(void)
{
    tl_exact_counts counts;
    uint64_t base;
    syscall(SYS_arch_prctl, ARCH_GET_GS, &base);
    errno = EDOM;
    const char *why = tl_exact_missing_reason();
    REQUIRE(why && tl_exact_read(false, &counts) == -ENOTSUP && errno == EDOM);
    puts(why);
}

static void read_clock(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
}

static void reading_the_clock(void)
{
    REQUIRE(count_translated(read_clock).value[TL_EXACT_SYSCALLS] == 0);
}

static void reading_random_bytes(void)
{
    char bytes[16];
    REQUIRE(getrandom(bytes, sizeof bytes, 0) == sizeof bytes);
}

const scenario client_scenarios[] = {{"read", reading},
                                     {"read-threads", reading_threads},
                                     {"suspend", suspending},
                                     {"weigh", weighing},
                                     {"why", asking_why},
                                     {"clock", reading_the_clock},
                                     {"random", reading_random_bytes},
                                     {0}};
