/* A pair is two ways to do a like job. Each file under kernels/ and libraries/ ends with a table of
 * pairs. Every third pair of a table is held aside from tuning, so add new ones at the end. */
#ifndef BENCHMARKS_MODEL_PAIRS_H
#define BENCHMARKS_MODEL_PAIRS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)
#define COUNT(array) (sizeof(array) / sizeof(array)[0])

/* The compiler must compute the variable, and forgets its value. */
#define OPAQUE(variable) __asm__ volatile("" : "+r"(variable))
/* The compiler must bring memory up to date, and forgets what it holds. */
#define CLOBBER() __asm__ volatile("" : : : "memory")
#define NOINLINE __attribute__((noinline))
/* Ends the program if a step fails, since the time of an error path would mean nothing. */
#define REQUIRE(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__))

/* Both functions are given the argument. A process runs only one way, so state can be static. */
typedef struct {
    const char *name;
    void (*set_up)(size_t argument);
    uint64_t (*step)(size_t argument);
    size_t argument;
} way;

typedef struct {
    const char *name;
    way ways[2];
} pair;

typedef struct {
    char name[80]; /* "pair/way" */
    const char *file;
    bool is_held_aside;
    const way *way;
} listed_way;

/* Every way of every pair, the two of a pair side by side. */
extern listed_way listed_ways[];
extern size_t listed_way_count;

void list_pairs(const char *file, const pair *pairs, size_t count);

#define LIST_PAIRS(table)                                     \
    __attribute__((constructor)) static void list_table(void) \
    {                                                         \
        list_pairs(__FILE__, table, COUNT(table));            \
    }

__attribute__((noreturn)) void fail(const char *file, int line);
void no_set_up(size_t argument);

/* The inputs are the same on every run, and are never freed. */
uint32_t random_number(void);
void *allocate(size_t size); /* zeroed, and already faulted in */
void *random_bytes(size_t size);
uint32_t *random_permutation(size_t count);
/* Text ends with a NUL, which `size` does not count. */
char *random_prose(size_t size);
char *random_json(size_t records);
char *random_xml(size_t records);

#ifdef __cplusplus
}
#endif
#endif
