/* The shadow stack is kept by address: a call notes its caller under the address at which it pushed
 * its return address, and a return looks there. So longjmp, exceptions and switches between fibres
 * need no hooks. Wherever the stack pointer goes, the notes for that stack are waiting. */
#include "translator/paths/paths.h"

#include "translator/model/model.h"
#include "translator/paths/events.h"
#include "translator/paths/functions.h"
#include "translator/paths/tree.h"
#include "translator/process.h"
#include "translator/profile.h"
#include "translator/runtime.h"

enum { FRAME_SLOTS = 1 << 19, WORD = sizeof(uint64_t) };

#define NO_FRAME UINT64_MAX

/* Where a thread is. */
typedef struct {
    uint64_t frame; /* the address of the present function's return address, or NO_FRAME */
    uint64_t node;  /* a whole word, since the struct is copied just after this is stored */
} call_context;

typedef struct {
    uint64_t frame, return_address;
    call_context caller;
} caller_note;

typedef struct tl_call_paths {
    tl_branch_event *events;
    const tl_branch_event *followed; /* another thread may have followed the first of them */
    call_context at;
    uint64_t charged_instructions;
    tl_sim_counts charged_ticks;
    _Alignas(64) caller_note notes[FRAME_SLOTS];
} tl_call_paths;

static tl_path_tree *tree_of(tl_call_paths *paths)
{
    return (tl_path_tree *)(paths + 1);
}

bool tl_paths_start(void)
{
    return !tl_follows_calls() || (tl_events_start() && tl_paths_start_thread(tl_threads));
}

/* One reservation holds the events, the notes and then the tree. */
static tl_call_paths *allocate_paths(void)
{
    char *memory = tl_reserve(2 * TL_EVENT_BUFFER_SIZE + sizeof(tl_call_paths) + tl_tree_size());
    if (!memory)
        return NULL;
    tl_call_paths *paths = (tl_call_paths *)(memory + 2 * TL_EVENT_BUFFER_SIZE);
    paths->events = (tl_branch_event *)(((uint64_t)memory | (TL_EVENT_BUFFER_SIZE - 1)) + 1);
    return paths;
}

static caller_note *note_for(tl_call_paths *paths, uint64_t frame)
{
    /* Stacks are often a power of two apart, so the high bits must move a note too. */
    return &paths->notes[(frame / WORD + (frame >> 22) * 0x9e37) % FRAME_SLOTS];
}

static TL_NOINLINE void charge_ticks(tl_thread *thread, uint32_t trace_position)
{
    tl_call_paths *paths = thread->paths;
    tl_sim_counts now = tl_model_replay_to(thread, trace_position);
    int64_t *costs = tree_of(paths)->simulated[paths->at.node].value;
    for (size_t i = TL_SIM_CYCLES; i < TL_SIM_COUNTS; i++)
        costs[i] += (int64_t)(now.value[i] - paths->charged_ticks.value[i]) * tl_profile_weight;
    paths->charged_ticks = now;
}

TL_INLINE void charge_instructions(tl_call_paths *paths, uint64_t now)
{
    tree_of(paths)->nodes[paths->at.node].instructions +=
        (int64_t)(now - paths->charged_instructions) * tl_profile_weight;
    paths->charged_instructions = now;
}

TL_INLINE void enter(tl_call_paths *paths, uint64_t parent, uint64_t site, uint64_t function)
{
    tl_path_tree *tree = tree_of(paths);
    tl_path_node *node = tl_tree_child(tree, (uint32_t)parent, site, function);
    node->calls += node != &tree->nodes[parent] ? tl_profile_weight : 0;
    paths->at.node = node->runs_as;
}

static TL_NOINLINE void enter_root(tl_call_paths *paths, uint64_t function)
{
    enter(paths, TL_ABOVE_ROOTS, 0, function);
    paths->at.frame = NO_FRAME;
}

/* Leaves the functions whose frames lie below the stack pointer. */
static TL_NOINLINE void unwind(tl_call_paths *paths, uint64_t stack_pointer)
{
    while (paths->at.frame < stack_pointer) {
        uint64_t frame = paths->at.frame;
        const caller_note *note = note_for(paths, frame);
        if (note->frame == frame)
            paths->at = note->caller;
        if (paths->at.frame <= frame) /* the note is lost, or leads to another stack */
            paths->at.frame = NO_FRAME;
    }
}

TL_INLINE void push_frame(tl_call_paths *paths, uint64_t frame, uint64_t return_address)
{
    *note_for(paths, frame) = (caller_note){frame, return_address, paths->at};
    paths->at.frame = frame;
}

/* Whether the thread has gone back to just after a call, by a return or in any other way. */
TL_INLINE bool go_back(tl_call_paths *paths, uint64_t stack_pointer, uint64_t target)
{
    const caller_note *note = note_for(paths, stack_pointer - WORD);
    if (note->frame != stack_pointer - WORD || note->return_address != target)
        return false;
    paths->at = note->caller;
    return true;
}

/* Functions that jump to each other in a ring would make the path ever longer, so a jump to one
 * that already shares this frame goes back to it. */
static TL_NOINLINE void tail_call(tl_call_paths *paths, uint64_t site, uint64_t function)
{
    const tl_path_node *nodes = tree_of(paths)->nodes;
    uint64_t from = paths->at.node, caller = note_for(paths, paths->at.frame)->caller.node;
    for (uint64_t node = from; nodes[node].depth > nodes[caller].depth; node = nodes[node].parent) {
        if (nodes[node].function == function) {
            paths->at.node = node;
            return;
        }
    }
    enter(paths, from, site, function);
}

TL_INLINE void jump(tl_call_paths *paths, uint64_t site, uint64_t stack_pointer, uint64_t target)
{
    if (stack_pointer == paths->at.frame) {
        if (tl_is_function_entry(target))
            tail_call(paths, site, target);
    } else if (!go_back(paths, stack_pointer, target)) {
        if (paths->at.frame < stack_pointer)
            unwind(paths, stack_pointer);
        if (paths->at.frame == NO_FRAME && tl_is_function_entry(target))
            enter_root(paths, target);
    }
}

/* A return to a function's entry starts a fibre. Any other follows calls that were not counted. */
static TL_NOINLINE void return_elsewhere(tl_call_paths *paths, uint64_t stack_pointer,
                                         uint64_t target)
{
    if (tl_is_function_entry(target))
        enter_root(paths, target);
    else
        unwind(paths, stack_pointer);
}

TL_INLINE void follow_event(tl_thread *thread, tl_call_paths *paths, const tl_branch_event *event)
{
    const tl_branch_site *site = &tl_branch_sites[event->site];
    uint64_t stack_pointer = event->stack_pointer;
    charge_instructions(paths, event->instructions + (uint64_t)(int64_t)site->lead);
    if (thread->core)
        charge_ticks(thread, event->trace_position);
    if (site->kind == TL_RETURN) {
        if (!go_back(paths, stack_pointer, event->target))
            return_elsewhere(paths, stack_pointer, event->target);
        return;
    }
    uint64_t target = tl_is_indirect(site->kind) ? event->target : site->target;
    if (site->kind == TL_CALL || site->kind == TL_CALL_INDIRECT) {
        if (paths->at.frame <= stack_pointer)
            unwind(paths, stack_pointer + WORD);
        push_frame(paths, stack_pointer, site->next);
        enter(paths, paths->at.node, site->place, target);
    } else {
        jump(paths, site->place, stack_pointer, target);
    }
}

/* The thread may be running, and adding events. */
static void catch_up(tl_thread *thread)
{
    tl_call_paths *paths = thread->paths;
    /* Pairs with the store that ends each event, in events.c. */
    const tl_branch_event *end = __atomic_load_n(&thread->event_cursor, __ATOMIC_ACQUIRE);
    for (const tl_branch_event *event = paths->followed; event < end; event++)
        follow_event(thread, paths, event);
    paths->followed = end;
}

static void charge_to_now(tl_thread *thread)
{
    catch_up(thread);
    charge_instructions(thread->paths,
                        __atomic_load_n(&thread->instruction_clock, __ATOMIC_RELAXED));
    if (thread->core)
        charge_ticks(thread, (uint32_t)(uintptr_t)thread->trace_cursor);
}

void tl_paths_follow(tl_thread *thread)
{
    if (!thread->paths)
        return;
    catch_up(thread);
    thread->paths->followed = thread->event_cursor = thread->paths->events;
}

void tl_paths_follow_all(void)
{
    for (tl_thread *thread = tl_threads; thread && tl_follows_calls(); thread = thread->next)
        if (thread->paths)
            charge_to_now(thread);
}

bool tl_paths_start_thread(tl_thread *thread)
{
    if (!tl_follows_calls())
        return true;
    if (thread->paths)
        charge_to_now(thread);
    else
        thread->paths = allocate_paths();
    tl_call_paths *paths = thread->paths;
    if (!paths)
        return false;
    paths->followed = thread->event_cursor = paths->events;
    paths->at = (call_context){NO_FRAME, TL_ABOVE_ROOTS};
    return true;
}

void tl_paths_resume(tl_thread *thread, uint64_t pc)
{
    tl_call_paths *paths = thread->paths;
    if (!paths || tl_thread_is_quiet(thread))
        return;
    tl_paths_follow(thread);
    charge_to_now(thread);
    if (paths->at.node == TL_ABOVE_ROOTS)
        enter_root(paths, pc);
    else
        jump(paths, tree_of(paths)->nodes[paths->at.node].place, thread->registers[TL_RSP], pc);
}

void tl_paths_enter_handler(tl_thread *thread, uint64_t handler)
{
    tl_call_paths *paths = thread->paths;
    if (!paths)
        return;
    tl_paths_follow(thread);
    charge_to_now(thread);
    uint64_t frame = thread->registers[TL_RSP];
    push_frame(paths, frame, *(const uint64_t *)frame);
    enter(paths, TL_ABOVE_ROOTS, 0, handler);
}

void tl_paths_forget_code(void)
{
    tl_paths_follow_all();
    tl_functions_forget();
    tl_tree_generation++;
}

void tl_paths_keep_only(const tl_thread *thread)
{
    for (tl_thread *other = tl_threads; other; other = other->next)
        if (other != thread && other->paths)
            other->paths->followed = other->event_cursor;
}

void tl_paths_settle(bool hand_in)
{
    int64_t remainders[TL_SIM_COUNTS] = {0};
    tl_paths_follow_all();
    for (tl_thread *thread = tl_threads; thread; thread = thread->next)
        if (thread->paths)
            tl_tree_settle(tree_of(thread->paths), hand_in, remainders);
}
