#include "runtime/span/timeline.h"

#include "runtime/span/names.h"
#include "runtime/span/readings.h"
#include "runtime/span/record.h"
#include "runtime/span/words.h"

/* A reader checks `number` before and after it copies the event, as words.h describes. */
typedef struct event_slot {
    _Atomic uint64_t number; /* the event's, plus one; 0 while it is being written */
    _Atomic uint64_t words[sizeof(tl_raw_event) / sizeof(uint64_t)];
} event_slot;

static event_slot *ring;
static uint64_t size, first;
static _Atomic uint64_t next;

bool tl_timeline_open(uint64_t events)
{
    ring = tl_map(events * sizeof *ring);
    size = events;
    return ring;
}

static uint64_t running_task(const tl_span_thread *thread)
{
    const tl_open_span *frame = TL_GET(thread->top);
    while (!tl_frame_is_floor(thread, frame))
        frame--;
    return frame->task;
}

void tl_timeline_add(tl_span_thread *thread, tl_raw_event event)
{
    if (TL_LIKELY(!ring) || thread->calibrating)
        return;
    tl_own_work_begin(thread);
    uint64_t number = atomic_fetch_add_explicit(&next, 1, memory_order_relaxed);
    event_slot *own = &ring[number % size];
    event.task = event.task ? event.task : running_task(thread);
    event.thread = (uint32_t)thread->id;
    TL_SET(own->number, 0);
    tl_words_store(own->words, &event, sizeof event);
    TL_RELEASE(own->number, number + 1);
    tl_own_work_end(thread);
}

void tl_timeline_add_span(tl_span_thread *thread, const tl_open_span *frame, uint64_t now,
                          bool finished)
{
    if (TL_LIKELY(!ring))
        return;
    bool is_task = frame - 1 > thread->base && tl_frame_is_floor(thread, frame - 1);
    tl_timeline_add(thread, (tl_raw_event){.start = frame->began,
                                           .end = now,
                                           .name = TL_GET(frame->node)->name,
                                           .kind = is_task ? TL_SLICE_EVENT : TL_SPAN_EVENT,
                                           .unfinished = !finished});
}

void tl_timeline_forget(void)
{
    first = next;
}

static bool read_slot(uint64_t number, uint64_t start, tl_timeline_event *event)
{
    static const char *const kinds[] = {TL_EVENT_SPAN, TL_EVENT_SLICE, TL_EVENT_TASK, TL_EVENT_LOCK,
                                        TL_EVENT_QUEUE};
    const event_slot *own = &ring[number % size];
    if (TL_ACQUIRE(own->number) != number + 1)
        return false;
    tl_raw_event raw;
    tl_words_load(&raw, own->words, sizeof raw);
    double began = tl_ns_after(start, raw.start), ended = tl_ns_after(start, raw.end);
    *event =
        (tl_timeline_event){tl_name_text(raw.name),   kinds[raw.kind], raw.thread, raw.task, began,
                            TL_MAX(ended - began, 0), raw.unfinished};
    return TL_ACQUIRE(own->number) == number + 1;
}

tl_timeline *tl_timeline_collect(tl_arena *arena, uint64_t start)
{
    tl_timeline *timeline = ring ? tl_shape_new(&tl_timeline_shape, arena) : NULL;
    if (!timeline)
        return NULL;
    uint64_t end = next;
    tl_timeline_event event;
    for (uint64_t number = end - TL_MIN(end - first, size); number < end; number++)
        if (read_slot(number, start, &event))
            TL_APPEND(arena, &timeline->events, event);
    timeline->dropped = end - first - timeline->events.count;
    return timeline;
}
