#include "runtime/span/tree.h"

#include "runtime/span/calls.h"
#include "runtime/span/names.h"
#include "runtime/span/readings.h"

/* The table of every leaf. It is never written. */
static tl_child_entry no_children[1];

static tl_node *make_node(tl_span_thread *thread, tl_node *parent, uint32_t name)
{
    char *room = tl_thread_alloc(
        thread, 1, TL_CACHE_LINE + sizeof(tl_node) + thread->columns * sizeof(tl_stat));
    void *slowest = tl_thread_alloc(thread, TL_KEPT_CALLS, tl_call_size(thread->columns));
    if (!room || !slowest)
        return NULL;
    /* The part that the quick path uses starts a cache line. */
    tl_node *node =
        (void *)(room + -((uintptr_t)room + offsetof(tl_node, children)) % TL_CACHE_LINE);
    node->children = no_children;
    node->parent = parent;
    node->name = name;
    node->slow_above = -1;
    node->pending = TL_NO_VALUE;
    node->slowest = slowest;
    node->countdown = thread->period > 1;
    node->block = 1;
    for (unsigned c = 0; c < thread->columns; c++)
        node->stats[c].min = INT64_MAX;
    return node;
}

bool tl_tree_open(tl_span_thread *thread)
{
    thread->last = thread->root = make_node(thread, NULL, 0);
    thread->scratch_call = tl_thread_alloc(thread, 1, sizeof *thread->scratch_call);
    return thread->root && thread->scratch_call;
}

static const tl_trouble trouble_of_pool[TL_FIRST_NAME] = {[TL_OTHER_NAMES] = TL_TOO_MANY_NAMES,
                                                          [TL_DEEPER_SPANS] = TL_TOO_DEEP,
                                                          [TL_OTHER_PATHS] = TL_TOO_MANY_PATHS};

static tl_node *add_node(tl_span_thread *thread, tl_node *parent, uint32_t name)
{
    tl_node *node = make_node(thread, parent, name);
    if (!node)
        return NULL;
    node->index = thread->last->index + 1;
    node->sibling = parent->first_child;
    /* These pair with the acquires in collect.c and calls.c. */
    TL_RELEASE(parent->first_child, node);
    TL_RELEASE(thread->last->next, node);
    thread->last = node;
    if (name < TL_FIRST_NAME && !thread->calibrating)
        tl_span_troubles[trouble_of_pool[name]] = true;
    return node;
}

static bool make_room(tl_span_thread *thread, tl_node *node)
{
    uint32_t size = node->mask + 1;
    if (2 * (node->child_count + 1) <= size)
        return true;
    tl_child_entry *old = node->children,
                   *wider = tl_thread_alloc(thread, 4 * (size_t)size, sizeof *old);
    if (!wider)
        return false;
    node->children = wider;
    node->mask = 4 * size - 1;
    for (uint32_t i = 0; i < size; i++)
        if (old[i].name)
            *tl_child_slot(node, old[i].name) = old[i];
    return true;
}

static tl_node *ancestor(tl_node *node, uint32_t name)
{
    while (node && node->name != name)
        node = node->parent;
    return node;
}

static tl_child_entry add_child(tl_span_thread *thread, tl_node *cursor, uint32_t name)
{
    tl_child_entry child = {name, 0, ancestor(cursor, name)};
    if (!make_room(thread, cursor))
        return child;
    if (!child.node)
        child = (tl_child_entry){name, name + 1, add_node(thread, cursor, name)};
    if (child.node) {
        *tl_child_slot(cursor, name) = child;
        cursor->child_count++;
        thread->paths++;
    }
    return child;
}

tl_child_entry tl_tree_child(tl_span_thread *thread, tl_node *cursor, uint32_t name)
{
    const tl_child_entry *known = tl_child_slot(cursor, name);
    if (known->name)
        return *known;
    if (thread->paths >= TL_MOST_PATHS && name != TL_OTHER_PATHS) {
        tl_node *again = ancestor(cursor, name);
        return again ? (tl_child_entry){name, 0, again}
                     : tl_tree_child(thread, cursor, TL_OTHER_PATHS);
    }
    tl_own_work_begin(thread);
    tl_child_entry child = add_child(thread, cursor, name);
    tl_own_work_end(thread);
    return child;
}
