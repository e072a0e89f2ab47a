/* Runs a command, natively or under the translator, and keeps what it printed. */
#ifndef TESTS_EXACT_RUN_H
#define TESTS_EXACT_RUN_H

#include "core/base/text.h"
#include "measure/exact/launch.h"

#define COMMAND(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    bool is_native;
    tl_exact_options exact;
    const char *const *environment; /* NULL for the caller's */
} run_options;

typedef struct {
    int status;     /* as wait gives it; -1 if the command was not started */
    tl_text output; /* stdout and stderr together */
    double seconds;
    tl_exact_launch launch;
    tl_exact_result result;
} run;

void run_command(run *r, const char *const *argv, run_options options);
void run_free(run *r);

bool run_can_find(const char *program);

static inline const char *run_output(const run *r)
{
    return tl_text_string(&r->output);
}

static inline uint64_t run_instructions(const run *r)
{
    return r->result.totals.value[TL_EXACT_INSTRUCTIONS];
}

#endif
