/* Looks at what is waiting in a pipe, and leaves it there. */
#ifndef TL_MEASURE_STAT_PEEK_H
#define TL_MEASURE_STAT_PEEK_H

#include <stddef.h>

/* Copies up to `most` bytes from one pipe into another, without blocking. Returns how many, or 0 if
 * there are none or the system cannot do it. */
size_t tl_pipe_peek(int from, int to, size_t most);

#endif
