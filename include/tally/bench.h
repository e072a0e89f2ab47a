/* Benchmarks: the cost of one step of your code.
 *
 *     TALLY_BENCH(parse, b) {
 *         char *text = load();
 *         TALLY_LOOP(b) {
 *             tally_opaque(text);
 *             tally_keep(parse(text));
 *         }
 *         free(text);
 *     }
 *     int main(int argc, char **argv) { return tally_bench_main(argc, argv); }
 *
 * A benchmark's function is called many times, in fresh copies of the program. Functions that take
 * a tally_bench are for the thread that runs the benchmark, until the benchmark returns. */
#ifndef TALLY_BENCH_H
#define TALLY_BENCH_H

#include "barrier.h"
#include "base.h"

typedef struct tally_bench tally_bench;
typedef void tally_bench_fn(tally_bench *b);

/* Runs the benchmarks as the command line says (see --help), and returns the exit status: 0, or 1
 * if a benchmark failed, or 2 for bad usage. Workers are started with the program's original
 * arguments, so what `main` does before this call is done again in each. In a worker it ends with
 * exit(), so clean a shared fixture up with atexit().
 *
 * It installs no signal handler, and waits only for its own children. A worker inherits the
 * caller's ignored signals and signal mask, has /dev/null for stdin and stdout, and on Linux is
 * killed if the calling thread ends. It holds two pipes, from descriptor 40 up, which a benchmark
 * may close or reuse. TALLY_WORKER is taken out of its environment before main. */
TALLY_API int tally_bench_main(int argc, char **argv);

/* Defines a benchmark, or one for each argument: "sort/16", "sort/4096". */
#define TALLY_BENCH(name, b) TALLY_DEFINE_(name, #name, b, 0, 0)
#define TALLY_BENCH_ARGS(name, b, ...) TALLY_DEFINE_(name, #name, b, 1, __VA_ARGS__)

/* Register a benchmark at run time, from one thread, before tally_bench_main. The name is copied.
 * They return 0, -EINVAL, -EEXIST or -ENOMEM; tally_bench_main then reports the failure too. */
TALLY_API int tally_bench_add(const char *name, tally_bench_fn *fn, void *ctx);
TALLY_API int tally_bench_add_args(const char *name, tally_bench_fn *fn, void *ctx,
                                   const uint64_t *args, size_t count);

/* Repeats the statement that follows, and measures it. Use it once in a benchmark, and leave it
 * early only after tally_fail or tally_skip. */
#define TALLY_LOOP(b)                                             \
    for (uint64_t tally_left_ = tally_loop_begin(b); tally_left_; \
         tally_left_ = tally_left_ ? 0 : tally_loop_next(b))      \
        TALLY_NO_UNROLL_                                          \
    for (; tally_left_; tally_left_ = tally_count_down_(tally_left_))

/* For code with a loop of its own: how many steps to take. The benchmark is run short and long, so
 * whatever does not depend on this number cancels out.
 *
 * Called before TALLY_LOOP, it gives the loop's length, for sizing the input; each batch then gets
 * a set-up of its own. */
TALLY_API uint64_t tally_steps(tally_bench *b);

/* Call before the loop, where steps use up or build up state: the loop then takes exactly `steps`
 * steps, and the function is called again for each batch. */
TALLY_API void tally_batch(tally_bench *b, uint64_t steps);

/* Leave what lies between them out of every metric. They must alternate, starting with a pause. */
TALLY_API void tally_pause(tally_bench *b);
TALLY_API void tally_resume(tally_bench *b);

/* The benchmark's argument, or 0; and the `ctx` that it was registered with. */
TALLY_API uint64_t tally_arg(const tally_bench *b);
TALLY_API void *tally_ctx(const tally_bench *b);

/* How much one step handles. The report then shows a rate. */
TALLY_API void tally_bytes(tally_bench *b, uint64_t bytes_per_step);
TALLY_API void tally_items(tally_bench *b, uint64_t items_per_step);

/* End the benchmark with a message and no figures; return after calling one. A failure makes the
 * exit status 1, and a skip does not. */
TALLY_API void tally_fail(tally_bench *b, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
TALLY_API void tally_skip(tally_bench *b, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* TALLY_LOOP as plain functions, for other languages. Each returns how many steps to take before
 * calling tally_loop_next, or 0 when the loop is over. */
TALLY_API uint64_t tally_loop_begin(tally_bench *b);
TALLY_API uint64_t tally_loop_next(tally_bench *b);

/* Records how the benchmarks were compiled. The macros call it. */
TALLY_API void tally_bench_compiled_with(const char *compiler, int optimised);

/* What follows serves the macros above. */

/* A statically linked benchmark has no library's path by which to find tally's translator, so it
 * keeps this header's. tally's own sources, which define TL_VERSION, leave it out. */
#if defined(__ELF__) && !defined(TL_VERSION)
extern const char tally_bench_header_[] __attribute__((weak, visibility("hidden")));
const char tally_bench_header_[] = __FILE__; /* NOLINT(misc-definitions-in-headers): it is weak */
#endif

#ifdef __clang__
#define TALLY_COMPILER_ "clang " __clang_version__
#else
#define TALLY_COMPILER_ "gcc " __VERSION__
#endif
/* From version 13, gcc unrolls small loops at -O2, and the loop's cost would vary with its body. */
#if !defined(__clang__) && __GNUC__ >= 13
#define TALLY_NO_UNROLL_ _Pragma("GCC unroll 1")
#else
#define TALLY_NO_UNROLL_
#endif
#ifdef __OPTIMIZE__
#define TALLY_OPTIMISED_ 1
#else
#define TALLY_OPTIMISED_ 0
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): `b` is declared here */
#define TALLY_DEFINE_(id, text, b, has_args, ...)                                          \
    static void tally_body_##id(tally_bench *b);                                           \
    __attribute__((constructor)) static void tally_register_##id(void)                     \
    {                                                                                      \
        const uint64_t tally_args_[] = {__VA_ARGS__};                                      \
        tally_bench_compiled_with(TALLY_COMPILER_, TALLY_OPTIMISED_);                      \
        tally_bench_add_args(text, tally_body_##id, NULL, tally_args_,                     \
                             (has_args) ? sizeof tally_args_ / sizeof tally_args_[0] : 0); \
    }                                                                                      \
    static void tally_body_##id(tally_bench *b __attribute__((unused)))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The empty asm keeps the loop a loop, so that its own cost is always the same. */
TALLY_INLINE_ uint64_t tally_count_down_(uint64_t left)
{
    __asm__ __volatile__("" : : "r"(left));
    return left - 1;
}

#endif
