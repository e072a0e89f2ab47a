/* A Mac on Linux: Apple's calls, behaving as xnu's, libmalloc's and dyld's sources say they do. It
 * is an M1 with no privilege, unless $FAKE_MAC has some of these words:
 *
 *   root      kperf is allowed               busy      another process has its counters
 *   m4        other event names and slots    intel     the same, and ticks of 1 ns
 *   vm        every count is 0               old       thread_selfcounts gives ENOTSUP
 *   rosetta   the timebase is misreported    hardened  dyld ignores interposers
 *   parent    a child had children           still     only fake_mac_spend adds CPU time */
#ifndef TESTS_FAKE_MAC_H
#define TESTS_FAKE_MAC_H

#include <stdbool.h>
#include <stdint.h>

bool fake_mac_is(const char *word);

/* Pretends to run this many instructions in user space. They take twice as many cycles, with a
 * fifth as many branches and a fiftieth as many misses. The kernel adds a tenth to everything. */
void fake_mac_work(uint64_t instructions);

/* The calling thread's, so far. */
uint64_t fake_mac_user_instructions(void);

/* Adds to the process's CPU time. */
void fake_mac_spend(uint64_t ticks);

/* Whether this process has forced the counters, or left them running. */
bool fake_mac_holds_counters(void);

/* libc's version of a function that the fake stands in front of. */
#define FAKE_NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

#endif
