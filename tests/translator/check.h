/* Assertions about counted runs. */
#ifndef TESTS_EXACT_CHECK_H
#define TESTS_EXACT_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "run.h"

#define SCENARIO PROGRAMS "/scenario"
#define TEST(name) static void name(__attribute__((unused)) void **state)

/* Skips the test, saying so, unless the program is there. */
void need_program(const char *program);

void assert_contains(const char *text, const char *part);

/* Runs it translated, and asserts that it succeeds and is counted. */
void run_counted(run *r, const char *const *argv, run_options options);
uint64_t count_instructions(const char *const *argv, run_options options);

/* Asserts that its output and status are those of a native run. `r` is the translated one. */
void run_unchanged(run *r, const char *const *argv, run_options options);

/* Asserts that the addresses add up to the totals, and that the paths do. */
void assert_profile_adds_up(const run *r);

/* Asserts all that, and that `loops` spins of two instructions a turn are counted, in the totals
 * and in the profile. `slack` allows for threads, which take turns differently each time. */
void assert_spins(const char *program, const char *scenario, uint64_t loops, uint64_t slack);

/* A path in a folder that is removed at exit. It lasts until then. */
const char *scratch_path(const char *name);
const char *scratch_file(const char *name, const char *text, unsigned mode);

#endif
