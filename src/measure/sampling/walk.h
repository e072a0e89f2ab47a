/* Walks another process's stack, from its registers and a copy.
 *
 * The rules come from runtime/stacks, which reads .eh_frame. Code without it, such as Go's or a
 * JIT's, is followed by its frame pointers. Where those are lacking too, as in musl, or the frame
 * pointer is unknown, as in a blocked thread, the stack is searched for the return address. */
#ifndef TL_MEASURE_SAMPLING_WALK_H
#define TL_MEASURE_SAMPLING_WALK_H

#include "measure/sampling/space.h"

enum { TL_DEEPEST_SAMPLE = 512 };

typedef struct tl_walked_stack {
    tl_code_place frames[TL_DEEPEST_SAMPLE]; /* innermost first; a caller's lies within its call */
    size_t depth;
    bool truncated, recursive;
} tl_walked_stack;

/* It remembers what it has found out about each place. Free it with free(). */
typedef struct tl_walker tl_walker;
tl_walker *tl_walker_create(void);

/* Adds the frames in user space to those that `stack` has. A run of calls that repeats itself at
 * once is kept once. Past the end of a partial copy, the thread's memory is read as it is now,
 * provided that the outermost calls in the copy are still there. */
void tl_walk_stack(tl_walker *walker, tl_address_space *space, pid_t tid, const tl_stack_copy *copy,
                   tl_walked_stack *stack);

#endif
