/* Microsecond-scale work, compiled once, so that both runners time the same machine code. */
#ifndef BENCHMARKS_RUNNER_WORK_H
#define BENCHMARKS_RUNNER_WORK_H

#ifdef __cplusplus
extern "C" {
#endif

unsigned long work_hash(void);
int work_format(void);
void work_allocate(void);

#ifdef __cplusplus
}
#endif
#endif
