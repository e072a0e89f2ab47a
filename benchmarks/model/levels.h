/* levels.cpp is compiled once for each optimisation level, and defines one of these each time. */
#ifndef BENCHMARKS_MODEL_LEVELS_H
#define BENCHMARKS_MODEL_LEVELS_H

#include "pairs.h"

enum { SAXPY, DOT_PRODUCT, BLUR, CLAMP, SIEVE, STD_SORT, STD_MAP, XXHASH, STD_HEAP, JOBS };

#ifdef __cplusplus
extern "C" {
#endif

uint64_t job_at_O0(size_t job);
uint64_t job_at_O1(size_t job);
uint64_t job_at_O2(size_t job);
uint64_t job_at_O3(size_t job);
uint64_t job_at_avx2(size_t job);

#ifdef __cplusplus
}
#endif
#endif
