#include "runtime/stacks/capture.h"

#include "runtime/stacks/step.h"

/* Our hooks, and the C++ library's operators between them, never go deeper than this. */
enum { OWN_DEPTH = 12 };

TL_NOINLINE static const tl_placed_module *ask_loader(tl_journal *journal, tl_placed_module *m,
                                                      uintptr_t pc)
{
    uint64_t entry = tl_object_find(pc, &m->object) ? tl_journal_module(journal, &m->object) : 0;
    if (!entry || (m->object.end - m->object.bias) >> TL_ADDRESS_BITS)
        return NULL;
    m->base = (entry << TL_ADDRESS_BITS) - m->object.bias;
    unsigned place = m->object.permanent && journal->claimed < TL_KEPT_MODULES ? journal->claimed++
                                                                               : TL_KEPT_MODULES;
    if (place < TL_KEPT_MODULES) {
        journal->kept[place].module = *m;
        journal->kept[place].size = m->object.end - m->object.start;
    }
    return m;
}

TL_INLINE const tl_placed_module *module_of(tl_journal *journal, tl_walk *w, uintptr_t pc)
{
    for (size_t i = 0; i < TL_KEPT_MODULES; i++) {
        /* Pairs with the store in ask_loader. */
        uintptr_t size = atomic_load_explicit(&journal->kept[i].size, memory_order_acquire);
        if (pc - journal->kept[i].module.object.start < size)
            return &journal->kept[i].module;
    }
    return ask_loader(journal, &w->passing, pc);
}

static tl_unwind_rule rule_of(tl_journal *journal, tl_walk *w, const tl_placed_module *m,
                              uint64_t frame, uint64_t hash)
{
    tl_cached_rule *slot = tl_journal_rule(journal, hash);
    union {
        uint64_t word;
        tl_unwind_rule rule;
    } cached = {atomic_load_explicit(&slot->rule, memory_order_relaxed)};
    if (TL_UNLIKELY((atomic_load_explicit(&slot->check, memory_order_relaxed) ^ cached.word) !=
                    frame)) {
        cached.rule = tl_unwind_rule_find(&m->object, frame - m->base, &w->unwinding);
        atomic_store_explicit(&slot->rule, cached.word, memory_order_relaxed);
        atomic_store_explicit(&slot->check, frame ^ cached.word, memory_order_relaxed);
        tl_journal_count_rule(journal);
    }
    return cached.rule;
}

/* Not memcmp, which ThreadSanitizer would watch without seeing the atomics that order it. */
static bool same_frames(const uint64_t *a, const uint64_t *b, unsigned count)
{
    while (count && a[count - 1] == b[count - 1])
        count--;
    return !count;
}

/* If the last frames are the same run of calls twice over, drops the second run. Such a run ends
 * with the newest frame, so the only lengths to try are the distances back to its twins. */
TL_NOINLINE static void fold_repeat(tl_walk *w)
{
    const uint64_t *end = w->frames + w->depth;
    for (unsigned at = w->earlier[w->depth - 1]; 2 * at >= w->depth; at = w->earlier[at - 1]) {
        unsigned length = w->depth - at;
        if (!same_frames(end - length, end - length - length, length))
            continue;
        for (; w->depth > at; w->depth--)
            w->latest[w->bucket[w->depth - 1]] = w->earlier[w->depth - 1];
        w->recursive = true;
        return;
    }
}

/* False if there is no room for the frame. */
TL_INLINE bool push(tl_walk *w, uint64_t frame, uint64_t hash)
{
    if (w->depth == TL_DEEPEST_STACK)
        return false;
    uint16_t bucket = (uint16_t)(hash % TL_FRAME_BUCKETS);
    unsigned latest = w->latest[bucket];
    if (latest - 1 >= w->depth || w->bucket[latest - 1] != bucket) /* left by an earlier walk */
        latest = 0;
    w->frames[w->depth] = frame;
    w->bucket[w->depth] = bucket;
    w->earlier[w->depth] = (uint16_t)latest;
    w->latest[bucket] = (uint16_t)++w->depth;
    if (latest)
        fold_repeat(w);
    return true;
}

/* Apart from tl_walk so that it can stay in registers. */
typedef struct walk_state {
    tl_registers registers;
    uintptr_t pc, own_start, own_size;
    tl_readable readable;
    unsigned steps_left, last_own_step;
} walk_state;

/* A return address is one past its call, and may be in the next function. */
TL_INLINE uintptr_t place_of(const tl_registers *registers)
{
    return registers->pc - !registers->interrupted;
}

/* Walks the frames that lie in one module, and returns whether the stack goes on beyond them. */
TL_INLINE bool walk_module(tl_journal *journal, const tl_placed_module *m, walk_state *at,
                           tl_walk *w)
{
    uint64_t base = m->base;
    uintptr_t start = m->object.start, size = m->object.end - start;
    do {
        uint64_t frame = base + at->pc, hash = tl_mix(0, frame);
        if (at->pc - at->own_start < at->own_size && at->steps_left > at->last_own_step) {
            w->depth = 0;
            w->recursive = false;
        } else if (!push(w, frame, hash)) {
            return false;
        }
        tl_unwind_rule rule = rule_of(journal, w, m, frame, hash);
        if (!tl_unwind_step(&at->registers, rule, &at->readable)) {
            w->truncated = rule.kind != TL_RULE_OUTERMOST;
            return false;
        }
        at->pc = place_of(&at->registers);
        if (!--at->steps_left)
            return false;
    } while (at->pc - start < size);
    return true;
}

static void walk_stack(tl_journal *journal, tl_capture *capture, tl_walk *w)
{
    walk_state at = {.registers = capture->registers,
                     .pc = place_of(&capture->registers),
                     .readable = *capture->readable,
                     .own_start = capture->own_start,
                     .own_size = capture->own_end - capture->own_start,
                     .steps_left = capture->steps_left,
                     .last_own_step = capture->steps_left - OWN_DEPTH};
    w->truncated = true;
    const tl_placed_module *m;
    do
        m = module_of(journal, w, at.pc);
    while (m && walk_module(journal, m, &at, w));
    if (!m) /* generated code */
        push(w, 0, 0);
    capture->steps_left = at.steps_left;
    *capture->readable = at.readable;
}

static tl_stack_entry *entry_for(tl_journal *journal, const tl_capture *capture, const tl_walk *w)
{
    uint64_t sum = (uint64_t)capture->span << 32 | capture->pool;
    for (unsigned i = 0; i < w->depth; i++)
        sum = (sum << 7 | sum >> 57) + w->frames[i];
    uint32_t hash = (uint32_t)tl_mix(0, sum);
    tl_stack_entry *stack = NULL;
    while ((stack = tl_journal_find(journal, TL_ENTRY_STACK, hash, stack)))
        if (stack->depth == w->depth && stack->span == capture->span &&
            stack->pool == capture->pool && same_frames(stack->frames, w->frames, w->depth))
            return stack;
    if (!(stack = tl_journal_add(journal, sizeof *stack + w->depth * sizeof *w->frames)))
        return NULL;
    stack->span = capture->span;
    stack->pool = capture->pool;
    stack->depth = w->depth;
    stack->truncated = w->truncated;
    stack->costs.min_size = UINT64_MAX;
    for (unsigned i = 0; i < w->depth; i++) /* volatile, or the compiler would call memcpy */
        ((volatile uint64_t *)stack->frames)[i] = w->frames[i];
    tl_journal_publish(journal, &stack->entry, TL_ENTRY_STACK, hash);
    return stack;
}

tl_stack_entry *tl_journal_capture(tl_journal *journal, tl_capture *capture)
{
    tl_walk *w = capture->walk;
    w->depth = 0;
    w->recursive = false;
    walk_stack(journal, capture, w);
    tl_stack_entry *stack = entry_for(journal, capture, w);
    if (!stack)
        journal->head->lost++;
    else if (w->recursive)
        atomic_store_explicit(&stack->recursive, true, memory_order_relaxed);
    return stack;
}
