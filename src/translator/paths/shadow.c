/* Whenever a thread leaves frames in an unusual way, they are saved in a table by their stack
 * addresses, and the shadow stack is refilled from there. So longjmp, exceptions and switches
 * between fibres need no hooks: wherever the stack pointer goes, that stack's frames are found. */
#include "translator/paths/shadow.h"

#include "translator/paths/costs.h"
#include "translator/runtime.h"

enum {
    STACK_BYTES = 1 << 16,
    STACK_FRAMES = STACK_BYTES / sizeof(tl_shadow_frame),
    SAVED_CALLS = 1 << 20,
    REFILL_FRAMES = 32,
    WORD = sizeof(uint64_t)
};

/* A call, and the frame that made it. */
typedef struct {
    uint64_t address;
    uint32_t return_address, callers_return_address;
    uint64_t callers_address;
    tl_path_node *caller;
} saved_call;

/* For all threads, since a fibre may go on in another. */
static saved_call *saved_calls;

bool tl_shadow_start(void)
{
    saved_calls = tl_reserve(SAVED_CALLS * sizeof *saved_calls);
    return saved_calls;
}

static saved_call *entry_for(uint64_t address)
{
    /* Stacks are often a power of two apart, so the high bits must move a call too. */
    return &saved_calls[(address / WORD + address / WORD / SAVED_CALLS * 0x9e37) % SAVED_CALLS];
}

static const saved_call *find_call(uint64_t address)
{
    const saved_call *call = entry_for(address);
    return call->address == address && call->caller ? call : NULL;
}

static const saved_call *find_call_of(tl_shadow_frame frame)
{
    const saved_call *call = find_call(frame.address);
    return call && call->return_address == frame.return_address ? call : NULL;
}

static tl_shadow_frame caller_of(const saved_call *call)
{
    return (tl_shadow_frame){call->caller, call->callers_address, call->callers_return_address};
}

static tl_shadow_frame read_frame(const tl_call_paths *paths, const tl_shadow_frame *at)
{
    tl_shadow_frame frame = *at;
    if (at == paths->bottom)
        frame.return_address = paths->bottom_return_address;
    return frame;
}

static void save_frames(const tl_thread *thread)
{
    for (const tl_shadow_frame *at = thread->paths->bottom + 1; at <= thread->shadow_top; at++) {
        tl_shadow_frame caller = read_frame(thread->paths, at - 1);
        *entry_for(at->address) = (saved_call){at->address, at->return_address,
                                               caller.return_address, caller.address, caller.node};
    }
}

/* Makes `top` the innermost frame, over the nearest of its callers. */
static void refill(tl_thread *thread, tl_shadow_frame top)
{
    tl_call_paths *paths = thread->paths;
    tl_shadow_frame frames[REFILL_FRAMES] = {top};
    size_t count = 1;
    for (const saved_call *call; count < REFILL_FRAMES && (call = find_call_of(frames[count - 1]));)
        frames[count++] = caller_of(call);
    for (size_t i = 0; i < count; i++) {
        paths->bottom[i] = frames[count - 1 - i];
        paths->bottom[i].node = tl_tree_adopt(paths->tree, paths->bottom[i].node);
        tl_path_costs_watch(paths->bottom[i].node);
    }
    paths->bottom_return_address = paths->bottom->return_address;
    paths->bottom->return_address = TL_NO_RETURN;
    thread->shadow_top = paths->bottom + count - 1;
}

bool tl_shadow_start_thread(tl_thread *thread)
{
    if (!thread->paths) {
        char *memory = tl_reserve(3 * STACK_BYTES);
        if (!memory)
            return false;
        uint64_t last = ((uint64_t)memory + 2 * STACK_BYTES) / STACK_BYTES * STACK_BYTES;
        thread->paths = (tl_call_paths *)memory;
        *thread->paths = (tl_call_paths){.bottom = (tl_shadow_frame *)last - STACK_FRAMES + 1,
                                         .tree = tl_tree_add_top()};
    }
    refill(thread, (tl_shadow_frame){thread->paths->tree, TL_NO_CALL, 0});
    return true;
}

void tl_shadow_push(tl_thread *thread, tl_shadow_frame frame)
{
    if ((uintptr_t)thread->shadow_top % STACK_BYTES == 0) {
        save_frames(thread);
        refill(thread, *thread->shadow_top);
    }
    *++thread->shadow_top = frame;
    tl_path_costs_watch(frame.node);
}

void tl_shadow_start_root(tl_thread *thread, tl_path_node *root)
{
    save_frames(thread);
    refill(thread, (tl_shadow_frame){root, TL_NO_CALL, 0});
}

static bool is_in(tl_shadow_frame frame, uint64_t target)
{
    return frame.node->function->size && tl_function_holds(frame.node->function, target);
}

/* Leaves the frames that lie below the stack pointer, as far as they are on one stack. Returns
 * whether the last of them lay just below it, which shows that it is the right stack. */
static bool leave_frames(tl_shadow_frame *frame, uint64_t stack_pointer, tl_path_node *tree)
{
    bool is_exact = false;
    while (frame->address < stack_pointer) {
        const saved_call *call = find_call_of(*frame);
        bool is_known = call && call->callers_address > frame->address;
        is_exact = is_known && frame->address == stack_pointer - WORD;
        *frame = is_known ? caller_of(call) : (tl_shadow_frame){tree, TL_NO_CALL, 0};
    }
    return is_exact;
}

bool tl_shadow_unwind(tl_thread *thread, uint64_t stack_pointer, uint64_t target)
{
    save_frames(thread);
    const saved_call *last_call = find_call(stack_pointer - WORD);
    tl_shadow_frame frame = read_frame(thread->paths, thread->shadow_top);
    const saved_call *ended = last_call;
    /* A runtime may have moved the whole stack, as Go's does. */
    if (!ended || ended->return_address != (uint32_t)target)
        ended = find_call_of(frame);
    if (ended && ended->return_address == (uint32_t)target) {
        refill(thread, caller_of(ended));
        return true;
    }
    uint64_t before = frame.address;
    bool is_found =
        leave_frames(&frame, stack_pointer, thread->paths->tree) ||
        (frame.address != before && frame.address != TL_NO_CALL && is_in(frame, target));
    /* A longjmp to another stack, whose last call from there was not that of setjmp. */
    if (!is_found && last_call && is_in(caller_of(last_call), target)) {
        frame = caller_of(last_call);
        is_found = true;
    }
    refill(thread, frame);
    return is_found;
}
