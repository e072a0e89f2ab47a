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
 * may close or reuse. TALLY_WORKER is taken out of its environment before main. It starts threads
 * only for a family that asks for them. */
TALLY_API int tally_bench_main(int argc, char **argv);

/* Defines a benchmark, or one for each argument: "sort/16", "sort/4096". */
#define TALLY_BENCH(name, b) TALLY_DEFINE_(name, #name, b, 0, 0)
#define TALLY_BENCH_ARGS(name, b, ...) TALLY_DEFINE_(name, #name, b, 1, __VA_ARGS__)

/* Register a benchmark at run time, from one thread, before tally_bench_main. The name is copied.
 * They return 0, -EINVAL, -EEXIST or -ENOMEM; tally_bench_main then reports the failure too. */
TALLY_API int tally_bench_add(const char *name, tally_bench_fn *fn, void *ctx);
TALLY_API int tally_bench_add_args(const char *name, tally_bench_fn *fn, void *ctx,
                                   const uint64_t *args, size_t count);

/* The values that one argument takes. Make one with a macro below. */
enum { TALLY_MAX_ARGS = 8, TALLY_MAX_VALUES = 32 };
enum { TALLY_NO_AXIS_, TALLY_VALUES_, TALLY_RANGE_, TALLY_DENSE_RANGE_ };
typedef struct tally_axis {
    const char *name; /* "rows" gives "join/rows:8"; NULL gives "join/8" */
    int kind;
    size_t count;
    int64_t values[TALLY_MAX_VALUES];
} tally_axis;

/* These values; `first`, `last` and the powers of `base` between them, of either sign; and from
 * `first` to `last` in even strides. */
#define TALLY_VALUES(name, ...) TALLY_AXIS_(name, TALLY_VALUES_, __VA_ARGS__)
#define TALLY_RANGE(name, first, last, base) TALLY_AXIS_(name, TALLY_RANGE_, first, last, base)
#define TALLY_DENSE_RANGE(name, first, last, stride) \
    TALLY_AXIS_(name, TALLY_DENSE_RANGE_, first, last, stride)

/* Flags for a family. */
enum {
    /* Its time is what its steps give to tally_manual_time. */
    TALLY_BENCH_MANUAL_TIME = 1 << 0,
    /* tally_steps gives the length of the whole TALLY_LOOP, so one set-up can be sized for many
     * batches. This is always so with several threads. */
    TALLY_BENCH_WHOLE_LOOP = 1 << 1,
    /* cpu-time covers only the threads that run the function, and not the whole process. */
    TALLY_BENCH_THREAD_CPU_TIME = 1 << 2
};

/* Benchmarks that share a function: one for each combination of arguments, with the first varying
 * fastest, and each number of threads. Start from zeros, and set what you need. */
typedef struct tally_family {
    tally_axis args[TALLY_MAX_ARGS];
    /* The function runs on this many threads at once, each with a tally_bench of its own, and must
     * use TALLY_LOOP. No thread takes a step until all have reached the loop, and none leaves it
     * until all have finished. Figures are divided by the steps of all the threads together. */
    tally_axis threads;
    /* Run before and after each call of the function, once for all its threads, and unmeasured.
     * They may read the arguments, and call tally_fail or tally_skip. Either may be NULL. */
    tally_bench_fn *set_up, *tear_down;
    void *ctx;
    unsigned flags;
    uint64_t reserved[8];
} tally_family;

/* Defines a family from the members of a tally_family:
 *
 *     TALLY_BENCH_FAMILY(join, b, .args = {TALLY_RANGE("rows", 8, 512, 8), TALLY_VALUES(0, -1, 1)},
 *                        .threads = TALLY_VALUES(0, 1, 2, 4)) { ... }
 */
#define TALLY_BENCH_FAMILY(name, b, ...) TALLY_DEFINE_FAMILY_(name, #name, b, __VA_ARGS__)

/* Registers a family at run time, as tally_bench_add does one benchmark. It is copied, and may have
 * up to 100,000 members of up to 4,096 threads. */
TALLY_API int tally_bench_add_family(const char *name, tally_bench_fn *fn,
                                     const tally_family *family);

/* Repeats the statement that follows, and measures it. Use it once in a benchmark, and leave it
 * early only after tally_fail or tally_skip. */
#define TALLY_LOOP(b)                                             \
    for (uint64_t tally_left_ = tally_loop_begin(b); tally_left_; \
         tally_left_ = tally_left_ ? 0 : tally_loop_next(b))      \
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

/* One of a family's arguments, counting from 0. Asking for one that it lacks fails the benchmark.
 */
TALLY_API int64_t tally_arg_at(tally_bench *b, size_t index);

/* How many threads run this benchmark, and which of them, from 0, is the caller. */
TALLY_API unsigned tally_threads(const tally_bench *b);
TALLY_API unsigned tally_thread_index(const tally_bench *b);

/* With TALLY_BENCH_MANUAL_TIME, adds to the time of the present step. Call it inside the loop. */
TALLY_API void tally_manual_time(tally_bench *b, double seconds);

/* Text to show beside the figures. With several threads, the first one's is kept. */
TALLY_API void tally_label(tally_bench *b, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The size of the input, where the first argument is not that. Growth is fitted against it. */
TALLY_API void tally_size(tally_bench *b, int64_t size);

/* Flags for tally_counter. Without any of the first four, a counter is reported as it is given. */
enum {
    TALLY_COUNTER_PER_STEP = 1 << 0,   /* divide it by the steps of this call */
    TALLY_COUNTER_PER_SECOND = 1 << 1, /* divide it by the time of those steps */
    TALLY_COUNTER_PER_THREAD = 1 << 2, /* average it over the threads */
    TALLY_COUNTER_INVERSE = 1 << 3,    /* then take the reciprocal */
    TALLY_COUNTER_BYTES = 1 << 4,      /* show it in KiB, MiB and so on */
    /* Without either of these, higher is better for a rate, and lower for anything else. */
    TALLY_COUNTER_HIGHER_IS_BETTER = 1 << 5,
    TALLY_COUNTER_LOWER_IS_BETTER = 1 << 6,
    TALLY_COUNTER_GATES = 1 << 7 /* a change for the worse fails a comparison */
};

/* Reports a figure of your own for this call of the benchmark, summed over its threads. Call it
 * after the loop. The name is copied, and a second value for it replaces the first. */
TALLY_API void tally_counter(tally_bench *b, const char *name, double value, unsigned flags);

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

/* For a loop that takes its steps in groups: it is taking `extra` more than it was last told to. */
TALLY_API void tally_loop_extend(tally_bench *b, uint64_t extra);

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

#define TALLY_DEFINE_FAMILY_(id, text, b, ...)                              \
    static void tally_body_##id(tally_bench *b);                            \
    __attribute__((constructor)) static void tally_register_##id(void)      \
    {                                                                       \
        _Pragma("GCC diagnostic push");                                     \
        _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\""); \
        const tally_family tally_family_ = {__VA_ARGS__};                   \
        _Pragma("GCC diagnostic pop");                                      \
        tally_bench_compiled_with(TALLY_COMPILER_, TALLY_OPTIMISED_);       \
        tally_bench_add_family(text, tally_body_##id, &tally_family_);      \
    }                                                                       \
    static void tally_body_##id(tally_bench *b __attribute__((unused)))
/* NOLINTEND(bugprone-macro-parentheses) */

#define TALLY_AXIS_(name, kind, ...)                                                  \
    {                                                                                 \
        name, kind, __extension__ sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), \
        {                                                                             \
            __VA_ARGS__                                                               \
        }                                                                             \
    }

/* The empty asm keeps the loop a loop, so that its own cost is always the same. */
TALLY_INLINE_ uint64_t tally_count_down_(uint64_t left)
{
    __asm__ __volatile__("" : : "r"(left));
#if !defined(__clang__) && __GNUC__ >= 13
    /* This gcc unrolls a loop of up to four instructions, so the loop's cost would vary with its
     * body. These count as instructions, and emit none. The pragma against unrolling is no use,
     * since it gives a warning for a body that always leaves the loop. */
    __asm__ __volatile__("");
    __asm__ __volatile__("");
#endif
    return left - 1;
}

#endif
