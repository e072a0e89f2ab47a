/* Spans: name a piece of code, and get its calls and costs in a tree when the program ends.
 *
 * No set-up is needed. Any thread may call anything here; a span ends on the thread that began it.
 * With -DTALLY_DISABLE everything compiles to nothing, and no argument is evaluated: calls
 * return 0, and leave `err` as it was. */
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

#define TALLY_SCOPE_(name, signature, file, line, n) \
    TALLY_SCOPE_NUMBERED_(name, signature, file, line, n)
#define TALLY_SCOPE_NUMBERED_(name, signature, file, line, n)                  \
    static tally_site_ tally_site_##n = {name, 0, line, signature, file};      \
    char tally_scope_##n __attribute__((cleanup(tally_scope_leave_), unused)); \
    tally_scope_enter_(&tally_site_##n, &tally_scope_##n, __builtin_frame_address(0))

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
