/* Writing to stderr, pipes and terminals, whose readers may be slow or gone, and which the host may
 * have closed. All of it is safe in a signal handler, apart from tl_stderr_load. */
#ifndef TL_RUNTIME_PROCESS_STREAMS_H
#define TL_RUNTIME_PROCESS_STREAMS_H

#include "core/base/text.h"

/* The descriptor that stands for stderr now: 2, or our copy if the host has closed that; or -1. */
int tl_stderr_get(void);

/* Notes whether the process has a stderr. With `is_needed`, arranges to copy it as exit begins, as
 * many programs close it in an exit handler. */
void tl_stderr_load(bool is_needed);

/* Copies stderr now, unless it is a pipe or a socket: a copy would keep the reader waiting after
 * the host had closed its end. */
void tl_stderr_keep(void);
void tl_stderr_drop(void);

/* Writes to stderr. It gives up with -EAGAIN once nothing has been read for two seconds. */
int tl_stderr_write(const tl_text *text);

/* Whether the path names a descriptor, a pipe or a device, which cannot be replaced whole. */
bool tl_is_stream(const char *path);

/* Writes to such a path. It waits for the reader for as long as it takes, unless the process is in
 * a hurry or a signal that would end it is pending: then it gives up as tl_stderr_write does. */
int tl_stream_write(const char *path, const tl_text *text);

/* The process is in a hurry from a call with true to the matching call with false. They nest. */
void tl_streams_hurry(bool begin);

void tl_streams_in_child(void);

#endif
