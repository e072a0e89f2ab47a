#include "runtime/stacks/site_frames.h"

#include "core/base/strings.h"

static bool is_ours(const tl_run_frame *frame)
{
    return tl_starts_with(frame->module, "libtally.so") ||
           tl_starts_with(frame->module, "libtally-");
}

static bool is_allocator(const tl_run_frame *frame)
{
    static const char *const prefixes[] = {
        "operator new",          "std::allocator<",           "std::allocator_traits<",
        "std::__new_allocator<", "__gnu_cxx::new_allocator<", "std::__1::allocator"};
    for (size_t i = 0; i < TL_COUNT(prefixes); i++)
        if (tl_starts_with(frame->function, prefixes[i]))
            return true;
    return false;
}

/* A hook, a thread's starter or a benchmark's runner only passes a call on to the program's own
 * work. libtally does that only to take a lock. What these functions call is always for us. */
static bool is_our_work(const tl_run_frame *frame, bool is_innermost, bool calls_pthread)
{
    static const char *const workers[] = {"tl_trace_", "tl_sampler_", "tl_heap_", "__gmon_start__"};
    if (!is_ours(frame))
        return false;
    for (size_t i = 0; i < TL_COUNT(workers); i++)
        if (tl_starts_with(frame->function, workers[i]))
            return true;
    return is_innermost || (tl_starts_with(frame->module, "libtally.so") && !calls_pthread);
}

/* Nothing of the program's lies beyond these, even where the tables do not say so. Beyond main is
 * only libc's start-up, whose names may take longer to load than all the others. Beyond a benchmark
 * is only its runner. */
static bool is_outermost(const tl_run_frame *frame, tl_stack_use use)
{
    static const char *const names[] = {
        "main",           "_start",         "_dl_start",           "__clone",
        "runtime.goexit", "runtime.mstart", "runtime.goexit.abi0", "runtime.mstart.abi0",
        "runtime.mcall"};
    for (size_t i = 0; i < TL_COUNT(names); i++)
        if (*frame->function == *names[i] && strcmp(frame->function, names[i]) == 0)
            return true;
    return use == TL_ALLOCATING_STACK && tl_starts_with(frame->module, "libtally-bench");
}

/* A name in brackets stands for any amount of code, so once in a row is enough. */
static bool is_shown(const tl_site_frames *stack, const tl_run_frame *frame)
{
    if (is_ours(frame))
        return false;
    if (!stack->kept.count)
        return stack->use != TL_ALLOCATING_STACK || !is_allocator(frame);
    return *frame->function != '[' ||
           stack->kept.items[stack->kept.count - 1].function != frame->function;
}

void tl_site_frames_begin(tl_site_frames *stack, tl_stack_use use)
{
    stack->kept.count = 0;
    *stack = (tl_site_frames){stack->scratch, stack->kept, .use = use};
}

void tl_site_frames_add(tl_site_frames *stack, tl_run_frames frames, bool is_innermost)
{
    TL_EACH(frame, &frames) {
        stack->is_our_work |= stack->use == TL_RUNNING_STACK &&
                              is_our_work(frame, is_innermost, stack->calls_pthread);
        stack->is_complete |= stack->is_our_work || is_outermost(frame, stack->use);
        stack->calls_pthread |= strstr(frame->function, "pthread_") != NULL;
        tl_run_frame kept = *frame;
        if (is_innermost && stack->use != TL_ALLOCATING_STACK)
            kept.address = NULL; /* or each instruction would be a stack of its own */
        if (is_shown(stack, frame))
            TL_APPEND(stack->scratch, &stack->kept, kept);
    }
}

tl_run_frames tl_site_frames_end(const tl_site_frames *stack, tl_arena *arena)
{
    static tl_run_frame own = {.function = TL_OUR_WORK};
    if (stack->is_our_work)
        return (tl_run_frames){&own, 1, 1};
    size_t count = stack->kept.count;
    tl_run_frame *items = tl_arena_dup(arena, stack->kept.items, count, sizeof *items);
    return items ? (tl_run_frames){items, count, count} : (tl_run_frames){0};
}

bool tl_is_our_mapping(const tl_run_frames *frames)
{
    return frames->count && tl_starts_with(frames->items->function, "tl_");
}
