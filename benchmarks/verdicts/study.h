/* The changes of the study. Each is one step of a benchmark, written once with both its versions,
 * and the files in changes/ are compiled twice: with CHANGED as 0 for the old side, and as 1 for
 * the new. Three harnesses run the same objects: tally, Google Benchmark, and a plain loop. */
#ifndef BENCHMARKS_VERDICTS_STUDY_H
#define BENCHMARKS_VERDICTS_STUDY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef CHANGED
#define CHANGED 0
#endif

typedef struct study_change {
    const char *name; /* KIND/WHAT */
    long (*step)(void);
    void (*set_up)(void); /* or NULL */
    const char *library;  /* that does the work, or NULL for a kernel of our own */
    unsigned period;      /* the steps from one rare cost to the next, or 0 */
    bool waits;           /* it sleeps or has threads, so its CPU time is not its cost */
    bool is_set_up;
    struct study_change *next;
} study_change;

extern study_change *study_changes;

/* Runs the set-up, unless this process has done so. */
void study_set_up(study_change *change);

/* Defines a step. What follows the name are further members of its study_change. */
#define CHANGE(kind, what, ...)                                           \
    static long kind##_##what(void);                                      \
    __attribute__((constructor)) static void add_##kind##_##what(void)    \
    {                                                                     \
        static study_change change = {                                    \
            .name = #kind "/" #what, .step = kind##_##what, __VA_ARGS__}; \
        change.next = study_changes;                                      \
        study_changes = &change;                                          \
    }                                                                     \
    static long kind##_##what(void)

#define KERNEL .library = NULL

/* Keeps the compiler from knowing a value, or from dropping the work that made it. */
#define HIDE(variable) __asm__ volatile("" : "+r"(variable) : : "memory")

/* Ends the program, so that a step that has stopped working cannot pass for a fast one. */
void study_require(bool holds);

/* Zeroed memory that has been touched, on a page boundary. */
void *study_memory(size_t size);

/* The same numbers in every process. */
uint32_t study_random(void);
void study_shuffle(uint32_t *items, size_t count);

/* Inputs, each filled by the function after it. There are too many numbers for a branch predictor
 * to learn, so study_window gives the next `count` of them, and goes round. */
enum { TEXT_SIZE = 1 << 16, NUMBERS = 1 << 17 };
extern char study_text[TEXT_SIZE + 1]; /* lines of a log */
void study_make_text(void);
extern uint32_t study_numbers[NUMBERS];
void study_make_numbers(void);
const uint32_t *study_window(size_t count);

/* Ordinary work of about 0.1 µs a unit, for a change to be a part of. */
long study_format(int units);

/* Runs `work` on two threads at once, with 0 and with 1. */
void study_run_two_threads(void (*work)(int index));

#ifdef __cplusplus
}
#endif

#endif
