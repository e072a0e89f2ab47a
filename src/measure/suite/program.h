/* A benchmark program that the command drives. */
#ifndef TL_MEASURE_SUITE_PROGRAM_H
#define TL_MEASURE_SUITE_PROGRAM_H

#include "measure/suite/suite.h"

/* Start from {0}, and close it in any case. */
typedef struct tl_bench_program {
    tl_run run;
    tl_suite suite;
} tl_bench_program;

/* `arguments`, which may be NULL, are for the program's own main. Its workers start in
 * `directory` with `environment`; for either, NULL means ours. */
int tl_bench_program_open(tl_bench_program *program, const char *path, char *const *arguments,
                          const char *directory, char *const *environment,
                          const tl_bench_options *options, tally_error *err);
void tl_bench_program_close(tl_bench_program *program);

#endif
