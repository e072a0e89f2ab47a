/* Spans: name a piece of code, and get its calls and costs in a tree when the program ends.
 *
 * No set-up is needed. Any thread may call anything here; a span ends on the thread that began it.
 * With -DTALLY_DISABLE everything compiles to nothing, and no argument is evaluated: calls
 * return 0, and leave `err` as it was.
 *
 * This is all that spans do to your process.
 *
 * Signals. At the first span, SIGINT and SIGTERM get a handler if they have the default action. It
 * reports, and the program then dies of the signal. TALLY_SIGNAL=NAME sets one more as the library
 * loads, and TALLY_SIGNAL=none sets none at all. With glibc, the library defines sigaction, signal
 * and their relatives, which do as libc's do but report our handlers as SIG_DFL. If the library is
 * loaded by dlopen, or only for another library, it points the imports of the objects loaded so far
 * at those. Our writes raise no SIGPIPE or SIGXFSZ, and a reader that has stalled delays a fatal
 * signal by a few seconds at most.
 *
 * Stack. Any call here, a handler, and the end of a thread or of the process each take at most 1
 * KiB of yours, beyond the kernel's signal frame and your own metrics' functions. Slow work, such
 * as a thread's first span, runs on a stack of ours with signals blocked, and may call your metrics
 * there.
 *
 * Descriptors. Metrics other than time keep those of a meter on each thread. If the table is to go
 * to stderr, and that is a file or a terminal, we keep a copy of it, numbered 40 or more and closed
 * on exec. A pipe is copied only as exit begins. We check that a copy is still ours before using
 * it.
 *
 * Environment. If TALLY_OUT has no %p, TALLY_OUT_OWNER is added as the library loads.
 *
 * Memory. The library takes up to 2 MiB of address space, the first span 1 MiB more, and each
 * further thread 512 KiB, growing with its paths. A report maps 2 MiB for its stack while it runs,
 * if it can. When memory is short, spans are lost and the report says so.
 *
 * Threads and processes. Only TALLY_INTERVAL and TALLY_BASELINE=1 start a thread. No lock of ours
 * is held across fork. If you set a seccomp filter, we open no file that you have not asked for,
 * and first try those in a child process that sends no SIGCHLD. libtally.so defines prctl, to read
 * your filter on its way to the kernel and then avoid the calls that it forbids. For the same
 * reason it hooks `syscall` in an object that asks for PR_SET_NO_NEW_PRIVS.
 *
 * Unloading. libtally.so is never unloaded. A plug-in that holds libtally.a reports at dlclose, and
 * leaves no handler, thread or key behind; it sets no handler for SIGINT or SIGTERM. With glibc,
 * the library defines dlclose, which calls libc's and then forgets the names of functions that are
 * gone. */
#ifndef TALLY_SPAN_H
#define TALLY_SPAN_H

#include "base.h"

/* An open span. Zeros stand for one that is not being recorded. */
typedef struct tally_span {
    uint64_t token;
} tally_span;

#ifndef TALLY_DISABLE

/* Saves a jump on every call, and keeps lazy binding out of the first span. */
#if __has_attribute(noplt)
#define TALLY_HOT_API_ TALLY_API __attribute__((noplt))
#else
#define TALLY_HOT_API_ TALLY_API
#endif

/* A span from here to the end of the scope. The name must be a string literal. */
#define TALLY_SPAN(name) TALLY_SCOPE_("" name "", NULL, NULL, 0, __COUNTER__)

/* The same, named after the enclosing function; in C++, with its class and namespace. If another
 * function has taken that name, the file is added, and the line if need be: "init (cache.c)". */
#ifdef __cplusplus
#define TALLY_FUNCTION() \
    TALLY_SCOPE_(__func__, __PRETTY_FUNCTION__, __FILE__, __LINE__, __COUNTER__)
#else
#define TALLY_FUNCTION() TALLY_SCOPE_(__func__, NULL, __FILE__, __LINE__, __COUNTER__)
#endif

/* A span with a name made at run time, of which the first 1,023 bytes are copied. */
TALLY_HOT_API_ tally_span tally_span_begin(const char *name);

/* Spans still open inside this one end with it, and are reported as unfinished. Ending a span
 * twice, or on another thread, does nothing but add a warning to the report. */
TALLY_HOT_API_ void tally_span_end(tally_span span);

/* Attaches up to 47 bytes, such as a request's id, to this call of the innermost open span. The
 * report shows them if the call is among the slowest or the latest. */
TALLY_HOT_API_ void tally_span_note(const char *text);
TALLY_API void tally_span_notef(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Spans that begin between a stop and the next start are ignored, on every thread. Recording is on
 * from the outset, unless TALLY_SPANS=off. */
TALLY_API void tally_spans_start(void);
TALLY_API void tally_spans_stop(void);

/* Forgets everything so far. Spans that are open count from this moment. */
TALLY_API void tally_spans_reset(void);

/* Chooses the metrics, in place of TALLY_METRICS, and resets. Time is always measured. Returns 0 or
 * a negative errno, and then changes nothing. `err` may be NULL. */
TALLY_API int tally_spans_measure(const char *metrics, tally_error *err);

/* Saves the run so far to a file, atomically, while other threads carry on. With a NULL path it
 * goes where it would at exit: to TALLY_OUT, or as a table to stderr. Returns as above. */
TALLY_API int tally_spans_snapshot(const char *path, tally_error *err);

/* The rest serves the macros. */

typedef struct tally_site_ {
    const char *name;
    uint32_t id, line;
    const char *signature, *file;
} tally_site_;

/* A scope is known by its variable's address, never its value: gcc lets a goto skip the start and
 * still runs the cleanup. `frame` lets later spans see that a longjmp has left it. */
TALLY_HOT_API_ void tally_scope_enter_(tally_site_ *site, void *scope, void *frame);
TALLY_HOT_API_ void tally_scope_leave_(void *scope);

/* Each span would make two indirect calls of its own, and a processor predicts only so many. These
 * let a file's spans share two, as a PLT would, but with no lazy binding. */
#if __has_attribute(noplt) && defined(__OPTIMIZE__) && !defined(__clang__)
#define TALLY_STUB_ static __attribute__((noinline, noclone, unused, no_instrument_function))
#define TALLY_ENTER_ tally_scope_enter_stub_
#define TALLY_LEAVE_ tally_scope_leave_stub_

TALLY_STUB_ void tally_scope_enter_stub_(tally_site_ *site, void *scope, void *frame)
{
    tally_scope_enter_(site, scope, frame);
}

TALLY_STUB_ void tally_scope_leave_stub_(void *scope)
{
    tally_scope_leave_(scope);
}
#else
#define TALLY_ENTER_ tally_scope_enter_
#define TALLY_LEAVE_ tally_scope_leave_
#endif

#define TALLY_SCOPE_(name, signature, file, line, n) \
    TALLY_SCOPE_NUMBERED_(name, signature, file, line, n)
#define TALLY_SCOPE_NUMBERED_(name, signature, file, line, n)             \
    static tally_site_ tally_site_##n = {name, 0, line, signature, file}; \
    char tally_scope_##n __attribute__((cleanup(TALLY_LEAVE_), unused));  \
    TALLY_ENTER_(&tally_site_##n, &tally_scope_##n, __builtin_frame_address(0))

#else

/* Never defined: sizeof only makes its arguments count as used. */
int tally_unused_(int, ...);
#define TALLY_UNUSED_(...) ((void)sizeof(tally_unused_(0, __VA_ARGS__)))

#define TALLY_SPAN(name) ((void)sizeof("" name ""))
#define TALLY_FUNCTION() ((void)0)
#define tally_span_begin(name) (TALLY_UNUSED_(name), tally_no_span_())
#define tally_span_end(span) TALLY_UNUSED_(span)
#define tally_span_note(text) TALLY_UNUSED_(text)
#define tally_span_notef(...) TALLY_UNUSED_(__VA_ARGS__)
#define tally_spans_start() ((void)0)
#define tally_spans_stop() ((void)0)
#define tally_spans_reset() ((void)0)
#define tally_spans_measure(metrics, err) (TALLY_UNUSED_(metrics, err), tally_succeed_())
#define tally_spans_snapshot(path, err) (TALLY_UNUSED_(path, err), tally_succeed_())

/* Bare values would be warned of when the caller ignores them. */
static inline __attribute__((always_inline, no_instrument_function)) tally_span tally_no_span_(void)
{
    tally_span none = {0};
    return none;
}

static inline __attribute__((always_inline, no_instrument_function)) int tally_succeed_(void)
{
    return 0;
}

#endif
#endif
