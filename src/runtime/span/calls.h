/* Single calls: the latest few of each node, and the slowest.
 *
 * The latest are never copied. Each lies in pieces, in rings of the node and of its children, and
 * is put together only when it turns out to be slow or a snapshot asks for it. */
#ifndef TL_RUNTIME_SPAN_CALLS_H
#define TL_RUNTIME_SPAN_CALLS_H

#include "runtime/span/waits.h"

enum { TL_CALL_CHILDREN = 6 };

typedef struct tl_span_call {
    uint64_t ended; /* 0 for no call */
    int64_t self;
    char note[TL_NOTE_WORDS * sizeof(uint64_t)];
    struct {
        uint64_t name;
        int64_t time;
    } children[TL_CALL_CHILDREN];
    tl_call_waits waits;
    int64_t values[TL_MOST_COLUMNS];
} tl_span_call;

static inline size_t tl_call_size(unsigned columns)
{
    return offsetof(tl_span_call, values) + columns * sizeof(int64_t);
}

/* For the node's own thread. */
void tl_calls_note(tl_span_thread *thread, tl_node *node, const char *text);
void tl_calls_keep_latest(tl_span_thread *thread, tl_node *node);

/* Other calls may use the node while this one is suspended, so its note, children and waits are
 * taken out, and given back later, perhaps to another thread's node. */
void tl_calls_take(tl_node *node, tl_span_call *call);
void tl_calls_give(tl_span_thread *thread, tl_node *node, const tl_span_call *call,
                   uint32_t weight);

/* For any thread. They fail if there is no such call, or it changed while it was being read. */
bool tl_calls_latest(const tl_node *node, unsigned columns, unsigned age, tl_span_call *call);
bool tl_calls_slowest(const tl_node *node, unsigned columns, tl_span_call calls[TL_KEPT_CALLS]);

#endif
