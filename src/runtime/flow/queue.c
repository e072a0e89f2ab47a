#include "runtime/flow/queue.h"

#include "runtime/flow/owner.h"
#include "runtime/flow/probe.h"
#include <string.h>

/* A slot of a ring holds a time above these low bits, which say how often the ring had wrapped when
 * it was written. That tells an item's own time from one that is older or newer. */
enum { LAP_BITS = 8, LAP_MASK = (1 << LAP_BITS) - 1, SLOT_MASK = (1 << TL_STAMP_RING_BITS) - 1 };

TL_INLINE uint64_t lap_of(uint64_t place)
{
    return (place >> TL_STAMP_RING_BITS) % LAP_MASK + 1;
}

TL_INLINE void put_stamp(tally_queue *queue, unsigned ring, uint64_t place, uint64_t now)
{
    TL_SET(queue->stamps[ring][place & SLOT_MASK], now << LAP_BITS | lap_of(place));
}

/* The ticks from that stamp to now; -1 if it has been overwritten, or is yet to be written. */
TL_INLINE int64_t age_of(const tally_queue *queue, unsigned ring, uint64_t place, uint64_t now)
{
    uint64_t stamp = TL_GET(queue->stamps[ring][place & SLOT_MASK]);
    int64_t age = (int64_t)((now << LAP_BITS) - (stamp & ~(uint64_t)LAP_MASK)) >> LAP_BITS;
    return (stamp & LAP_MASK) == lap_of(place) ? TL_MAX(age, 0) : -1;
}

TL_NOINLINE static void put_sparse_stamps(tally_queue *queue, uint64_t place, uint64_t now)
{
    for (unsigned ring = 1; ring < TL_STAMP_RINGS && place % (1 << TL_STAMP_STRIDE_BITS) == 0;
         ring++)
        put_stamp(queue, ring, place >>= TL_STAMP_STRIDE_BITS, now);
}

/* An item that lay deep in the queue has had its time overwritten, so its age is interpolated
 * between two that a sparser ring has kept. */
TL_NOINLINE static int64_t guess_age(const tally_queue *queue, uint64_t number, uint64_t now)
{
    uint64_t depth = tl_depth(TL_GET(queue->in), number);
    for (unsigned ring = 1; depth > SLOT_MASK && ring < TL_STAMP_RINGS; ring++) {
        unsigned shift = ring * TL_STAMP_STRIDE_BITS;
        uint64_t place = number >> shift;
        int64_t older = depth >> shift <= SLOT_MASK ? age_of(queue, ring, place, now) : -1;
        if (older < 0)
            continue;
        int64_t newer = age_of(queue, ring, place + 1, now);
        double along = (double)(number - (place << shift)) / (double)(1 << shift);
        return newer < 0 ? older : older - (int64_t)((double)(older - newer) * along);
    }
    return -1;
}

TL_NOINLINE static void raise_to(_Atomic uint64_t *most, uint64_t value)
{
    uint64_t seen = TL_GET(*most);
    while (seen < value && !atomic_compare_exchange_weak(most, &seen, value))
        continue;
}

TL_NOINLINE static void note_depth(tally_queue *queue, uint64_t now, bool rose)
{
    uint64_t out = TL_GET(queue->out), in = TL_GET(queue->in);
    uint64_t before = rose ? tl_depth(in, out + 1) : tl_depth(in + 1, out);
    tl_level_history_add(&queue->history, now, (double)before, (double)tl_depth(in, out));
}

TL_INLINE uint64_t send_item(tl_span_thread *thread, tally_queue *queue, uint64_t bytes)
{
    uint64_t now = tl_ticks(thread);
    tl_share *share = tl_share_of(thread, &queue->topic);
    if (TL_LIKELY(share)) {
        TL_BUMP(share->counts[TL_SENT], 1);
        TL_BUMP(share->counts[TL_BYTES], bytes);
    }
    if (queue->stream)
        return now;
    uint64_t number = atomic_fetch_add_explicit(&queue->in, 1, memory_order_relaxed);
    uint64_t depth = tl_depth(number + 1, TL_GET(queue->out));
    put_stamp(queue, 0, number, now);
    if (TL_UNLIKELY(number % (1 << TL_STAMP_STRIDE_BITS) == 0))
        put_sparse_stamps(queue, number, now);
    if (TL_UNLIKELY(depth > TL_GET(queue->max_depth)))
        raise_to(&queue->max_depth, depth);
    if (tl_level_history_is_due(&queue->history, now))
        note_depth(queue, now, true);
    return now;
}

TL_NOINLINE static tally_stamp send_slowly(tally_queue *queue, uint64_t bytes)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    if (owner)
        return owner->send(queue, bytes);
    tl_span_thread *thread = tl_probe_begin();
    tally_stamp stamp = {send_item(thread, queue, bytes)};
    tl_probe_end(thread);
    return stamp;
}

tally_stamp tally_queue_send(tally_queue *queue, uint64_t bytes)
{
    if (TL_UNLIKELY(!queue))
        return (tally_stamp){0};
    tl_span_thread *thread = tl_probe_quick();
    if (TL_UNLIKELY(!thread))
        return send_slowly(queue, bytes);
    tally_stamp stamp = {send_item(thread, queue, bytes)};
    tl_probe_quick_end(thread);
    return stamp;
}

/* The count of laps wraps too, so only the depth proves that a slot has this item's stamp. */
TL_INLINE int64_t oldest_age(const tally_queue *queue, tl_share *share, uint64_t number,
                             uint64_t now)
{
    bool near = TL_GET(queue->in) - number <= SLOT_MASK + 1;
    int64_t age = TL_LIKELY(near) ? age_of(queue, 0, number, now) : -1;
    if (TL_UNLIKELY(age < 0)) {
        TL_BUMP(share->counts[TL_GUESSED], 1);
        age = guess_age(queue, number, now);
    }
    return age;
}

/* -1 for a stamp that was never set. */
TL_INLINE int64_t stamp_age(tally_stamp sent, uint64_t now)
{
    return sent.ticks ? TL_MAX((int64_t)(now - sent.ticks), 0) : -1;
}

/* A NULL `sent` takes the oldest item. */
TL_INLINE void receive_item(tl_span_thread *thread, tally_queue *queue, const tally_stamp *sent)
{
    tl_share *share = tl_share_of(thread, &queue->topic);
    if (TL_LIKELY(share))
        TL_BUMP(share->counts[TL_RECEIVED], 1);
    if (TL_UNLIKELY(queue->stream))
        return;
    uint64_t now = tl_ticks(thread);
    uint64_t number = atomic_fetch_add_explicit(&queue->out, 1, memory_order_relaxed);
    if (TL_UNLIKELY(!share))
        return;
    int64_t age = sent ? stamp_age(*sent, now) : oldest_age(queue, share, number, now);
    if (TL_LIKELY(age >= 0))
        tl_add_duration(thread, &share->durations[TL_IN_QUEUE],
                        tl_between(thread, 0, (uint64_t)age));
    if (tl_level_history_is_due(&queue->history, now))
        note_depth(queue, now, false);
}

TL_NOINLINE static void receive_slowly(tally_queue *queue, const tally_stamp *sent)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    if (owner) {
        sent ? owner->receive_stamped(queue, *sent) : owner->receive(queue);
        return;
    }
    tl_span_thread *thread = tl_probe_begin();
    receive_item(thread, queue, sent);
    tl_probe_end(thread);
}

TL_INLINE void receive(tally_queue *queue, const tally_stamp *sent)
{
    tl_span_thread *thread = TL_LIKELY(queue) ? tl_probe_quick() : NULL;
    if (TL_LIKELY(thread)) {
        receive_item(thread, queue, sent);
        tl_probe_quick_end(thread);
    } else if (queue) {
        receive_slowly(queue, sent);
    }
}

void tally_queue_receive(tally_queue *queue)
{
    receive(queue, NULL);
}

void tally_queue_receive_stamped(tally_queue *queue, tally_stamp sent)
{
    receive(queue, &sent);
}

static void drop(tally_queue *queue, bool was_sent)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    if (owner) {
        (was_sent ? owner->discard : owner->drop)(queue);
    } else if (queue) {
        tl_span_thread *thread = tl_probe_begin();
        queue->out += was_sent;
        uint64_t now = tl_ticks(thread);
        if (thread && was_sent && !queue->stream && tl_level_history_is_due(&queue->history, now))
            note_depth(queue, now, false);
        tl_count(thread, &queue->topic, TL_DROPPED, 1);
        tl_probe_end(thread);
    }
}

void tally_queue_drop(tally_queue *queue)
{
    drop(queue, false);
}

void tally_queue_discard(tally_queue *queue)
{
    drop(queue, true);
}

tally_stamp tally_stamp_now(void)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    return owner ? owner->now() : (tally_stamp){tl_ticks(NULL)};
}

void tl_queues_held_up(const tl_span_thread *thread, int which, uint64_t since, uint64_t until)
{
    for (tl_share *share = thread->flow->first_queue; share; share = share->next_queue) {
        const tally_queue *queue = (const tally_queue *)share->topic;
        uint64_t opened = TL_GET(queue->opened), closed = TL_GET(queue->closed);
        if (TL_OWN(share->counts[TL_RECEIVED]))
            TL_BUMP(share->counts[which],
                    (uint64_t)tl_between(thread, TL_MAX(since, opened),
                                         TL_GET(queue->open) ? until : TL_MIN(until, closed)));
    }
}

static void waited(const tally_queue *queue, int which, tally_stamp since)
{
    uint64_t now = tl_ticks(NULL);
    tl_span_thread *thread = queue && since.ticks ? tl_probe_begin() : NULL;
    tl_share *share = thread ? tl_share_of(thread, &queue->topic) : NULL;
    if (share) {
        tl_add_duration(thread, &share->durations[which], tl_between(thread, since.ticks, now));
        tl_probe_waited(thread, TL_QUEUE_WAIT, queue->topic.name, since.ticks, now);
    }
    if (share && which == TL_BLOCKED)
        tl_queues_held_up(thread, TL_RECEIVER_BLOCKED, since.ticks, now);
    tl_probe_end(thread);
}

void tally_queue_blocked(tally_queue *queue, tally_stamp since)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    owner ? owner->blocked(queue, since) : waited(queue, TL_BLOCKED, since);
}

void tally_queue_starved(tally_queue *queue, tally_stamp since)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    owner ? owner->starved(queue, since) : waited(queue, TL_STARVED, since);
}

void tally_queue_note(tally_queue *queue, const char *text)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    if (owner) {
        owner->note(queue, text);
        return;
    }
    tl_span_thread *thread = queue ? tl_probe_begin() : NULL;
    if (thread)
        tl_notes_add(&queue->notes, tl_ticks(thread), text);
    tl_probe_end(thread);
}

void tally_queue_notef(tally_queue *queue, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tally_queue_note(queue, tl_note_format(format, args).text);
    va_end(args);
}

static void fill_queue(tl_topic *topic)
{
    tally_queue *queue = (tally_queue *)topic;
    queue->opened = tl_ticks(NULL);
    memset(queue->stamps, 0, 2 * sizeof queue->stamps[0]); /* takes the page faults now */
}

static void fill_stream(tl_topic *topic)
{
    tally_queue *queue = (tally_queue *)topic;
    queue->opened = tl_ticks(NULL);
    queue->stream = true;
}

static tally_queue *open_queue(const char *name, uint64_t capacity, bool stream)
{
    tally_queue *queue;
    static const tl_topic_type types[] = {
        [false] = {TL_QUEUES, sizeof *queue + TL_STAMP_RINGS * sizeof *queue->stamps, fill_queue},
        [true] = {TL_QUEUES, sizeof *queue, fill_stream}};
    tl_span_thread *thread = tl_probe_begin();
    queue = (tally_queue *)tl_topic_get(thread, &types[stream], name);
    if (queue) {
        raise_to(&queue->most_open, ++queue->open);
        raise_to(&queue->capacity, capacity);
        tl_count(thread, &queue->topic, TL_OPENED, 1);
    }
    tl_probe_end(thread);
    return queue;
}

tally_queue *tally_queue_open(const char *name, uint64_t capacity)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    return owner ? owner->queue_open(name, capacity) : open_queue(name, capacity, false);
}

tally_queue *tally_stream_open(const char *name)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    return owner ? owner->stream_open(name) : open_queue(name, 0, true);
}

void tally_queue_close(tally_queue *queue)
{
    const tl_flow_runtime *owner = tl_flow_owner();
    if (owner) {
        owner->queue_close(queue);
    } else if (queue) {
        queue->closed = tl_ticks(NULL);
        uint64_t open = queue->open;
        while (open && !atomic_compare_exchange_weak(&queue->open, &open, open - 1))
            continue;
    }
}
