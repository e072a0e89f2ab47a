/* A thread's tree of nodes. */
#ifndef TL_RUNTIME_SPAN_TREE_H
#define TL_RUNTIME_SPAN_TREE_H

#include "runtime/span/state.h"

/* The slot that holds a name, or else the free one where it belongs. Names are numbered in the
 * order that they are met, so siblings seldom collide. */
TL_INLINE tl_child_entry *tl_child_slot(const tl_node *node, uint32_t name)
{
    tl_child_entry *slot = &node->children[name & node->mask];
    if (TL_LIKELY(slot->name == name))
        return slot;
    for (uint32_t at = name; slot->name != name && slot->name;)
        slot = &node->children[(at += name >> 4 | 1) & node->mask];
    return slot;
}

bool tl_tree_open(tl_span_thread *thread);

/* The node for a call of `name` under `cursor`, which is made if need be. Its `node` is NULL when
 * memory is out. */
tl_child_entry tl_tree_child(tl_span_thread *thread, tl_node *cursor, uint32_t name);

#endif
