/* scenario NAME TURNS: does one awkward thing, and spins TURNS times in the midst of it. The tests
 * compare its output with a native run's, and its counts at two values of TURNS. */
#ifndef TESTS_EXACT_SCENARIO_H
#define TESTS_EXACT_SCENARIO_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    void (*run)(void);
} scenario;

/* Each ends with an empty entry. */
extern const scenario signal_scenarios[], process_scenarios[], code_scenarios[], client_scenarios[],
    host_scenarios[], model_scenarios[];

extern uint64_t turns;
extern char **arguments;

/* Two instructions a turn, one of them a branch, and then a return. */
void spin(uint64_t count);

#define REQUIRE(condition)                                                 \
    do {                                                                   \
        if (!(condition)) {                                                \
            printf("%s:%d: not so: %s\n", __FILE__, __LINE__, #condition); \
            exit(99);                                                      \
        }                                                                  \
    } while (0)

#endif
