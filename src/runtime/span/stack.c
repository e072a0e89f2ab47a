#include "runtime/span/stack.h"

#include "runtime/span/readings.h"
#include "runtime/span/sample.h"
#include "runtime/span/timeline.h"
#include "runtime/span/tree.h"
#include "runtime/span/unwound.h"

bool tl_stack_open(tl_span_thread *thread, tl_thread_stack stack)
{
    tl_open_span *base = tl_arena_alloc(&thread->arena, TL_MOST_DEPTH + 2, sizeof *base);
    if (!base)
        return false;
    base->node = base->cursor = thread->root;
    base->stack = UINTPTR_MAX;
    base->mode = 1;
    thread->top = thread->reached = thread->base = base;
    tl_readings_touch(thread, base);
    thread->stack_low = stack.low;
    base->anchor = stack.top;
    base->resume = *stack.top;
    return true;
}

static void hide_floor(tl_span_thread *thread, const tl_open_span *floor, uint64_t now)
{
    int64_t time = tl_elapsed(TL_GET(thread->hidden) + TL_GET(floor->start), now, 0);
    TL_ADD(thread->hidden, (uint64_t)time * TL_FINE);
    if (thread->meter)
        tl_readings_hide(thread, floor);
}

static void pop_at(tl_span_thread *thread, bool finished, uint64_t now)
{
    tl_open_span *frame = TL_GET(thread->top);
    TL_SET(thread->top, frame - 1);
    thread->excess = 0;
    if (tl_frame_is_floor(thread, frame)) {
        hide_floor(thread, frame, now);
        return;
    }
    if (!finished)
        TL_ADD(TL_GET(frame->node)->unfinished, 1);
    if (tl_weight(frame)) {
        tl_record(thread, frame, now, finished);
        tl_timeline_add_span(thread, frame, now, finished);
    }
}

static void pop(tl_span_thread *thread, bool finished)
{
    pop_at(thread, finished, tl_weight(TL_GET(thread->top)) ? tl_thread_time(thread) : 0);
}

void tl_stack_abandon(tl_span_thread *thread, const tl_open_span *last)
{
    while (TL_GET(thread->top) > last)
        pop(thread, false);
}

/* Closes spans that a jump has left. Nothing says when instrumented functions were left, and all
 * that has run since was not theirs, so they end at the last moment that they are known to have
 * run. */
static void abandon_unwound(tl_span_thread *thread, const tl_open_span *last)
{
    const tl_open_span *top = TL_GET(thread->top);
    if (top > last && tl_frame_is_function(top) && tl_weight(top)) {
        uint64_t seen = TL_GET(top->start) + (uint64_t)TL_GET(top->children) * TL_FINE;
        while (TL_GET(thread->top) > last && tl_frame_is_function(TL_GET(thread->top)))
            pop_at(thread, false, TL_GET(thread->hidden) + seen);
        tl_span_troubles[TL_UNWOUND_FUNCTION] = true;
    }
    tl_stack_abandon(thread, last);
}

tl_open_span *tl_stack_find(const tl_span_thread *thread, uintptr_t marker)
{
    tl_open_span *frame = TL_GET(thread->top);
    while (frame > thread->base && frame->marker != marker)
        frame--;
    return frame > thread->base ? frame : NULL;
}

bool tl_stack_end(tl_span_thread *thread, uintptr_t marker)
{
    const tl_open_span *frame = tl_stack_find(thread, marker);
    if (!frame)
        return false;
    if (tl_frame_is_function(frame))
        abandon_unwound(thread, frame);
    tl_stack_abandon(thread, frame);
    pop(thread, true);
    return true;
}

static bool is_on_machine_stack(const tl_span_thread *thread, uintptr_t address)
{
    return address - thread->stack_low < (uintptr_t)thread->base->anchor - thread->stack_low;
}

/* Closes the spans that cannot still be running, given that one begins at `place`: functions that
 * lie deeper in the stack, and scopes whose function has lost its return address. The search stops
 * at a live span of a calling function, since all below that are live too. */
static void abandon_dead(tl_span_thread *thread, tl_place place)
{
    const tl_open_span *frame = TL_GET(thread->top), *last = frame;
    thread->base->resume = *thread->base->anchor;
    for (; !tl_frame_is_floor(thread, frame); frame--) {
        bool anchored = frame->anchor != thread->base->anchor;
        bool is_deeper = frame->stack < (uintptr_t)place.position && place.form == TL_FUNCTION &&
                         is_on_machine_stack(thread, frame->stack);
        tl_place scope = place;
        scope.form = place.form == TL_FUNCTION ? TL_NAMED : place.form;
        if (is_deeper || (anchored && !tl_frame_encloses(thread, frame, scope)))
            last = frame - 1;
        else if (frame->anchor > place.position)
            break;
    }
    abandon_unwound(thread, place.form == TL_FUNCTION ? tl_last_not_unwound(last, &place) : last);
}

static void reach(tl_span_thread *thread, tl_open_span *frame)
{
    tl_own_work_begin(thread);
    frame->marker = 0;
    TL_SET(frame->mode, 0);
    tl_readings_touch(thread, frame);
    thread->reached = frame - thread->base <= TL_MOST_DEPTH ? frame : thread->reached;
    tl_own_work_end(thread);
}

static void start(tl_span_thread *thread, tl_open_span *frame, uint32_t weight, tl_form form)
{
    if (!weight) {
        tl_frame_skip(thread, frame, form);
        return;
    }
    TL_SET(frame->mode, weight);
    TL_ADD(TL_GET(frame->node)->measured, thread->period > 1);
    uint64_t offset = tl_frame_charge(thread, frame, form, TL_GENERAL);
    if (thread->meter)
        tl_readings_begin(thread, frame, form);
    frame->began = tl_thread_time(thread);
    TL_SET(frame->start, frame->began + offset);
}

enum { SAMPLE_AS_USUAL = -1 };

static bool push(tl_span_thread *thread, uint32_t name, tl_place place, bool anchored,
                 int64_t given)
{
    tl_open_span *parent = TL_GET(thread->top), *frame = parent + 1;
    if (parent - thread->base > TL_MOST_DEPTH) {
        TL_ADD(TL_GET(parent->node)->calls, 1);
        TL_ADD(TL_GET(parent->node)->recursive, 1);
        thread->excess += place.form == TL_FUNCTION;
        return false;
    }
    tl_child_entry child = tl_tree_child(
        thread, parent->cursor, parent - thread->base < TL_MOST_DEPTH ? name : TL_DEEPER_SPANS);
    if (!child.node)
        return false;
    if (frame > thread->reached)
        reach(thread, frame);
    tl_frame_fill(frame, child.node, place, anchored);
    uint32_t weight = given == SAMPLE_AS_USUAL ? tl_weight(parent) : (uint32_t)given;
    if (!child.direct) {
        frame->cursor = parent->cursor;
        TL_ADD(child.node->recursive, 1);
    } else if (given == SAMPLE_AS_USUAL && weight == 1 && child.node->countdown) {
        weight = tl_sample_draw(thread, child.node);
    }
    start(thread, frame, weight, place.form);
    TL_RELEASE(thread->top, frame); /* pairs with collect.c */
    return true;
}

bool tl_stack_push(tl_span_thread *thread, uint32_t name, tl_place place)
{
    bool usual = is_on_machine_stack(thread, (uintptr_t)place.position);
    if (usual)
        abandon_dead(thread, place);
    return push(thread, name, place, usual && place.form == TL_SCOPED, SAMPLE_AS_USUAL);
}

bool tl_stack_reopen(tl_span_thread *thread, uint32_t name, uintptr_t marker, uint32_t weight)
{
    return push(thread, name, (tl_place){.form = TL_NAMED, .marker = marker}, false, weight);
}

bool tl_stack_push_floor(tl_span_thread *thread, uintptr_t marker, uint64_t task)
{
    tl_open_span *frame = TL_GET(thread->top) + 1;
    if (frame - thread->base >= TL_MOST_DEPTH)
        return false;
    if (frame > thread->reached)
        reach(thread, frame);
    tl_frame_fill(frame, thread->root, (tl_place){.form = TL_NAMED, .marker = marker}, false);
    frame->anchor = thread->base->anchor;
    frame->resume = thread->base->resume;
    start(thread, frame, 1, TL_NAMED);
    frame->task = task;
    TL_RELEASE(thread->top, frame); /* pairs with collect.c */
    return true;
}

void tl_stack_inherit(tl_span_thread *thread, const tl_span_thread *old, uint64_t since)
{
    for (const tl_open_span *from = old->base + 1; from <= TL_GET(old->top); from++) {
        tl_place place = {.form = TL_NAMED, .marker = from->marker};
        if (tl_frame_is_floor(old, from)
                ? !tl_stack_push_floor(thread, from->marker, from->task)
                : !push(thread, TL_GET(from->node)->name, place, false, SAMPLE_AS_USUAL))
            return;
        tl_open_span *frame = TL_GET(thread->top);
        frame->anchor = from->anchor;
        frame->resume = from->resume;
        frame->stack = from->stack;
        frame->hook_site = from->hook_site;
        TL_SET(frame->start, since - TL_FINE / 2);
    }
    thread->excess = old->excess;
    thread->token = old->token;
}
