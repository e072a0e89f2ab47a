/* A benchmark program as its own controller: the parts of tally_bench_main that the command line
 * of a Google Benchmark suite shares. */
#ifndef TL_MEASURE_SUITE_MAIN_H
#define TL_MEASURE_SUITE_MAIN_H

#include "core/view/printer.h"
#include "measure/suite/suite.h"

/* Exit statuses. */
enum { TL_MAIN_FINE, TL_MAIN_BENCHMARK_FAILED, TL_MAIN_BAD_USAGE };

typedef struct tl_main_options {
    tl_bench_options bench;
    const char *out;
} tl_main_options;

extern const tl_flag tl_main_flags[];

/* Opens this program's own suite, with `run` not yet started. Close it even if this fails. */
int tl_main_open(tl_suite *suite, tl_run *run, tl_main_options *options, char **argv,
                 tally_error *err);
void tl_main_close(tl_suite *suite);

/* Checks that there is something to do, and then has `measure` do it. */
int tl_main_measure(tl_suite *suite, const char *out, void (*measure)(tl_suite *suite),
                    tally_error *err);

/* The start of the program's --help. */
tl_printer tl_main_usage(const char *summary);

/* Each of these returns an exit status, having printed any error. */
int tl_main_refuse(const tally_error *err);
int tl_main_print(tl_printer *printer, int fd);

/* Prints the run's table, and saves the run unless `out` is NULL. */
int tl_main_report(const tl_run *run, int fd, const char *out);

#endif
