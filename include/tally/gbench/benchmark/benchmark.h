/* Google Benchmark's interface, as its user guide describes it from version 1.5 to 1.9, on top of
 * tally. It needs C++11. docs/google-benchmark.md says what differs.
 *
 * Benchmarks run in fresh copies of the program, so all that <tally/bench.h> says of
 * tally_bench_main holds for RunSpecifiedBenchmarks. */
#ifndef BENCHMARK_BENCHMARK_H_
#define BENCHMARK_BENCHMARK_H_

/* A suite's warnings are chosen for its own code, and the library's header is a system one. */
#ifndef TALLY_GBENCH_WARNINGS
#pragma GCC system_header
#endif

#if __cplusplus < 201103L
#error "tally's <benchmark/benchmark.h> needs C++11; compile with -std=c++11 or later"
#endif

/* For code that is built with both libraries, to tell them apart. */
#define TALLY_GBENCH 1

/* Suites rely on the library's header to have included these. */
#include <algorithm>
#include <atomic>
#include <cassert>
#include <cstddef>
#include <initializer_list>
#include <limits>
#include <set>
#include <utility>

#include "tally/macros.h"
#include "tally/running.h"

#endif
