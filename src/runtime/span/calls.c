/* A reader checks `closed` or `version` after copying a call, as words.h describes. */
#include "runtime/span/calls.h"

#include "runtime/span/readings.h"
#include "runtime/span/tree.h"
#include "runtime/span/words.h"
#include <string.h>

void tl_calls_note(tl_span_thread *thread, tl_node *node, const char *text)
{
    if (!TL_GET(node->notes))
        TL_RELEASE(node->notes, (tl_note *)tl_thread_alloc(thread, TL_RING, sizeof(tl_note)));
    tl_note *notes = TL_GET(node->notes);
    if (!notes)
        return;
    uint64_t call = TL_GET(node->closed);
    tl_words_store_text(notes[call % TL_RING].words, text, sizeof notes->words);
    TL_RELEASE(notes[call % TL_RING].call, call);
}

static void add_child(tl_span_call *call, uint32_t name, int64_t time)
{
    size_t at = TL_CALL_CHILDREN;
    call->self -= time;
    for (; at && (!call->children[at - 1].name || call->children[at - 1].time < time); at--)
        if (at < TL_CALL_CHILDREN)
            call->children[at] = call->children[at - 1];
    if (at < TL_CALL_CHILDREN) {
        call->children[at].name = name;
        call->children[at].time = time;
    }
}

static void assemble(const tl_node *node, unsigned columns, uint64_t number, tl_span_call *call)
{
    size_t slot = number % TL_RING;
    memset(call, 0, tl_call_size(columns));
    call->ended = TL_ACQUIRE(node->ended[slot]);
    for (unsigned c = 0; c < columns; c++)
        call->values[c] = TL_ACQUIRE(node->stats[c].latest[slot]);
    call->self = call->values[0];
    const tl_note *notes = TL_ACQUIRE(node->notes);
    if (notes && TL_ACQUIRE(notes[slot].call) == number)
        tl_words_load(call->note, notes[slot].words, sizeof call->note);
    for (const tl_node *child = TL_ACQUIRE(node->first_child); child; child = child->sibling) {
        int64_t time = TL_ACQUIRE(child->time_in_parent[slot]);
        if (time && TL_ACQUIRE(child->parent_call[slot]) == number)
            add_child(call, child->name, time);
    }
    call->self = TL_MAX(call->self, 0);
    call->waits = tl_waits_of_call(node, number);
}

void tl_calls_take(tl_node *node, tl_span_call *call)
{
    uint64_t number = TL_GET(node->closed);
    assemble(node, 1, number, call);
    if (call->note[0])
        TL_RELEASE(TL_GET(node->notes)[number % TL_RING].words[0], 0);
    for (tl_node *child = TL_GET(node->first_child); child; child = child->sibling)
        TL_RELEASE(child->time_in_parent[number % TL_RING], 0);
    tl_waits_take(node);
}

void tl_calls_give(tl_span_thread *thread, tl_node *node, const tl_span_call *call, uint32_t weight)
{
    uint64_t number = TL_GET(node->closed);
    if (call->note[0])
        tl_calls_note(thread, node, call->note);
    for (size_t i = 0; i < TL_CALL_CHILDREN && call->children[i].name; i++) {
        tl_child_entry child = tl_tree_child(thread, node, (uint32_t)call->children[i].name);
        if (!child.node || !child.direct)
            continue;
        TL_RELEASE(child.node->parent_call[number % TL_RING], number);
        TL_RELEASE(child.node->time_in_parent[number % TL_RING], call->children[i].time);
        TL_SET(child.node->has_slices, true);
    }
    tl_waits_give(thread, node, &call->waits, weight);
}

bool tl_calls_latest(const tl_node *node, unsigned columns, unsigned age, tl_span_call *call)
{
    for (int attempt = 0; attempt < TL_READ_TRIES; attempt++) {
        uint64_t closed = TL_ACQUIRE(node->closed), number = closed - 1 - age;
        if (closed <= age)
            return false;
        assemble(node, columns, number, call);
        if (TL_ACQUIRE(node->closed) < number + TL_RING)
            return call->values[0] != TL_NO_VALUE;
    }
    return false;
}

static int64_t kept_time(const tl_node *node, size_t words, size_t i)
{
    const _Atomic uint64_t *kept = node->slowest + i * words;
    return TL_GET(kept[0]) ? (int64_t)TL_GET(kept[offsetof(tl_span_call, values) / sizeof *kept])
                           : -1;
}

static size_t fastest_kept(const tl_node *node, size_t words)
{
    size_t fastest = 0;
    for (size_t i = 1; i < TL_KEPT_CALLS; i++)
        if (kept_time(node, words, i) < kept_time(node, words, fastest))
            fastest = i;
    return fastest;
}

void tl_calls_keep_latest(tl_span_thread *thread, tl_node *node)
{
    tl_own_work_begin(thread);
    size_t size = tl_call_size(thread->columns), words = size / sizeof(uint64_t);
    tl_span_call *call = thread->scratch_call;
    assemble(node, thread->columns, TL_GET(node->closed) - 1, call);
    call->ended |= 1; /* never 0, whatever the clock says */
    TL_ADD(node->version, 1);
    tl_words_store(node->slowest + fastest_kept(node, words) * words, call, size);
    TL_RELEASE(node->version, TL_GET(node->version) + 1);
    node->slow_above = kept_time(node, words, fastest_kept(node, words));
    tl_own_work_end(thread);
}

bool tl_calls_slowest(const tl_node *node, unsigned columns, tl_span_call calls[TL_KEPT_CALLS])
{
    size_t size = tl_call_size(columns);
    for (int attempt = 0; attempt < TL_READ_TRIES; attempt++) {
        uint64_t version = TL_ACQUIRE(node->version);
        for (size_t i = 0; i < TL_KEPT_CALLS; i++)
            tl_words_load(&calls[i], node->slowest + i * size / sizeof(uint64_t), size);
        if (version % 2 == 0 && TL_ACQUIRE(node->version) == version)
            return true;
    }
    return false;
}
