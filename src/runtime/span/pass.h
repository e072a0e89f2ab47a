/* What the benchmark runner asks of the span profiler. */
#ifndef TL_RUNTIME_SPAN_PASS_H
#define TL_RUNTIME_SPAN_PASS_H

#include "core/base/error.h"
#include "core/run/baseline.h" /* tl_baseline_warning */
#include "core/run/per_step.h" /* tl_profile_per_step */
#include "runtime/process/baseline.h"

/* From now on a span only notes that it ran, and this process reports nothing: at exit, at an
 * interval or on a signal. Clears tl_spans_ran. */
TL_SHARED void tl_spans_mute(void);

/* Whether a span has begun, on any thread, since tl_spans_mute. */
TL_SHARED bool tl_spans_ran(void);

/* Mutes, forgets all spans so far, and prepares to measure every call with these metrics and time.
 * Nothing is recorded until a bracket opens. */
TL_SHARED int tl_spans_prepare(const char *metrics, tally_error *err);

/* Opens or closes the measured bracket, for all threads. Spans that begin outside it are ignored.
 * The calling thread's open spans also leave out whatever happens while it is closed. */
TL_SHARED void tl_spans_bracket(bool open);

/* Moves what the brackets have recorded into an empty `profile`, and starts afresh. */
TL_SHARED int tl_spans_take(tl_arena *arena, tl_run_profile *profile);

#endif
