/* A thread's shadow stack: the path that each unfinished call is on.
 *
 * Translated code pushes a frame at each call, and pops it at a return that matches it. These
 * functions serve all that is unusual. They need the lock, and are for the calling thread. */
#ifndef TL_TRANSLATOR_PATHS_SHADOW_H
#define TL_TRANSLATOR_PATHS_SHADOW_H

#include "translator/paths/tree.h"
#include "translator/thread.h"

typedef struct tl_shadow_frame {
    tl_path_node *node;
    uint64_t address;        /* of the call's return address, or TL_NO_CALL for a root */
    uint32_t return_address; /* its low half; the bottom frame has TL_NO_RETURN */
} tl_shadow_frame;

#define TL_NO_CALL UINT64_MAX

/* No return leads to the cache, so one that finds this address is always left to paths.c. */
#define TL_NO_RETURN ((uint32_t)TL_CACHE_START)

typedef struct tl_call_paths {
    tl_shadow_frame *bottom; /* the stack is full when the low 16 bits of its top are 0 */
    uint32_t bottom_return_address;
    tl_path_node *tree;
} tl_call_paths;

/* These two return false when there is too little address space. */
bool tl_shadow_start(void);
bool tl_shadow_start_thread(tl_thread *thread);

void tl_shadow_push(tl_thread *thread, tl_shadow_frame frame);

/* Sets the stack aside, and starts another whose only frame is a root. */
void tl_shadow_start_root(tl_thread *thread, tl_path_node *root);

/* For a thread that has come to `target` by a return, or by a jump that may have left frames or
 * changed stacks: goes back to the frame that is now innermost. Returns whether the thread has
 * thereby gone back into a function that had called another. */
bool tl_shadow_unwind(tl_thread *thread, uint64_t stack_pointer, uint64_t target);

#endif
