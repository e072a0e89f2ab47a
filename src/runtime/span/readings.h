/* The meter's metrics in open spans, and keeping our own work out of every figure. */
#ifndef TL_RUNTIME_SPAN_READINGS_H
#define TL_RUNTIME_SPAN_READINGS_H

#include "runtime/span/park.h"

/* Opens the thread's meter, if it needs one. */
bool tl_readings_open(tl_span_thread *thread);

/* Makes a frame's memory resident. */
void tl_readings_touch(tl_span_thread *thread, const tl_open_span *frame);

/* Hides a measured span's cost, and reads the meter for its start. */
void tl_readings_begin(tl_span_thread *thread, const tl_open_span *frame, tl_form form);

/* Reads the meter at a span's end. Afterwards each column can be asked for, once. */
void tl_readings_end(tl_span_thread *thread, const tl_open_span *frame);

typedef struct tl_reading {
    int64_t value, self; /* TL_NO_VALUE if there is none */
    double coverage;
    const char *why;
} tl_reading;

tl_reading tl_readings_get(tl_span_thread *thread, const tl_open_span *frame, unsigned column);

/* In its place: for a span that is being parked, and for a floor, which hides all above it. */
tl_parked_figure tl_readings_park(tl_span_thread *thread, const tl_open_span *frame,
                                  unsigned column);
void tl_readings_hide(tl_span_thread *thread, const tl_open_span *floor);

/* Adds what was parked to a span that has just been opened again. */
void tl_readings_unpark(tl_span_thread *thread, const tl_open_span *frame, unsigned column,
                        const tl_parked_figure *figure);

/* Bracket work of ours that no calibration covers, such as growing the tree. They nest, and do
 * nothing for NULL. */
void tl_own_work_begin(tl_span_thread *thread);
void tl_own_work_end(tl_span_thread *thread);

/* Runs slow work of ours on our own stack, and keeps its cost out of the open spans of `thread`,
 * which may be NULL. If there is no memory for a stack, the function is not called. */
void tl_run_aside(tl_span_thread *thread, void (*function)(void *), void *argument);

/* Zeroed, resident memory from the thread's arena, or NULL. */
void *tl_thread_alloc(tl_span_thread *thread, size_t count, size_t size);

#endif
