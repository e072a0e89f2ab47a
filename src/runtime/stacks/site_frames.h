/* Which frames of a stack its site shows. Ours are left out, and so is what lies beyond main. */
#ifndef TL_RUNTIME_STACKS_SITE_FRAMES_H
#define TL_RUNTIME_STACKS_SITE_FRAMES_H

#include "core/run/stacks.h"

/* The only frame of a sample that is our own work. */
#define TL_OUR_WORK "[tally]"

typedef enum tl_stack_use { TL_ALLOCATING_STACK, TL_RUNNING_STACK, TL_WAITING_STACK } tl_stack_use;

/* Start from {scratch}, and use one for any number of stacks. */
typedef struct tl_site_frames {
    tl_arena *scratch;
    tl_run_frames kept;
    tl_stack_use use;
    bool is_complete; /* no further frame is needed */
    bool is_our_work, calls_pthread;
} tl_site_frames;

void tl_site_frames_begin(tl_site_frames *stack, tl_stack_use use);

/* Adds the frames at one address, going outwards. `is_innermost` holds as far as the first address
 * in user space. */
void tl_site_frames_add(tl_site_frames *stack, tl_run_frames frames, bool is_innermost);

/* The result, in `arena`. */
tl_run_frames tl_site_frames_end(const tl_site_frames *stack, tl_arena *arena);

/* Whether a site with these frames is a mapping of our own, as a program that links libtally.a has
 * among its calls. */
bool tl_is_our_mapping(const tl_run_frames *frames);

#endif
