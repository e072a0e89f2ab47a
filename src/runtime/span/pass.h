/* What the benchmark runner asks of the span profiler. */
#ifndef TL_RUNTIME_SPAN_PASS_H
#define TL_RUNTIME_SPAN_PASS_H

#include "core/base/error.h"
#include "core/run/baseline.h" /* tl_baseline_warning */
#include "core/run/per_step.h" /* tl_profile_per_step */
#include "runtime/process/baseline.h"
#include "runtime/process/copies.h"

/* From now on a span only notes that it ran, and this process reports nothing: at exit, at an
 * interval or on a signal. Clears tl_spans_ran. */
TL_SHARED void tl_spans_mute(void);

/* Whether a span has begun, on any thread, since tl_spans_mute. It is false if a copy of another
 * release records the spans, since they could not be taken from it. */
TL_SHARED bool tl_spans_ran(void);

/* Mutes, forgets all spans so far, and prepares to measure every call with these metrics and time.
 * Nothing is recorded until a bracket opens. */
TL_SHARED int tl_spans_prepare(const char *metrics, tally_error *err);

/* A bracket is the part of a benchmark's step that is measured. This opens or closes it, for all
 * threads. Spans that begin outside it are ignored.
 * The calling thread's open spans also leave out whatever happens while it is closed. */
TL_SHARED void tl_spans_bracket(bool open);

/* Moves what the brackets have recorded into an empty `profile`, and starts afresh. */
TL_SHARED int tl_spans_take(tl_arena *arena, tl_run_profile *profile)
    TL_OF_THIS_RELEASE(tl_spans_take);

/* The two of these that work only between copies of one release. The shared library defines it. */
typedef struct tl_span_handover {
    bool (*ran)(void);
    int (*take)(tl_arena *arena, tl_run_profile *profile);
} tl_span_handover;
extern const tl_span_handover tl_spans_of_owner TL_OF_THIS_RELEASE(tl_spans_of_owner)
TL_SHARED __attribute__((weak));

/* Says, once, that the benchmark's spans cannot be handed over. Returns false. */
bool tl_spans_refuse_other_release(void);

#endif
