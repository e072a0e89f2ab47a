/* From registers to a stack's entry. */
#include "runtime/stacks/journal.h"
#include "runtime/stacks/step.h"
#include <string.h>

/* Our hooks, and the C++ library's operators between them, never go deeper than OWN_DEPTH. */
enum { LONGEST_WALK = 1 << 14, OWN_DEPTH = 12, SEEN_SLOTS = 256 };

typedef tl_placed_module module;

typedef struct walk {
    module passing; /* the latest that is not kept */
    unsigned depth;
    bool truncated, recursive;
    uint8_t seen[SEEN_SLOTS]; /* by hash: where a frame was last put, plus one */
    uint64_t frames[TL_DEEPEST_STACK];
} walk;

TL_NOINLINE static const module *ask_loader(tl_journal *journal, module *m, uintptr_t pc)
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

static const module *module_of(tl_journal *journal, walk *w, uintptr_t pc)
{
    for (size_t i = 0; i < TL_KEPT_MODULES; i++) {
        /* Pairs with the store in ask_loader. */
        uintptr_t size = atomic_load_explicit(&journal->kept[i].size, memory_order_acquire);
        if (size && pc - journal->kept[i].module.object.start < size)
            return &journal->kept[i].module;
    }
    return ask_loader(journal, &w->passing, pc);
}

static tl_rule rule_of(tl_journal *journal, const module *m, uintptr_t pc, uint64_t hash)
{
    __typeof__(*journal->rules) *slot = &journal->rules[hash % TL_CACHED_RULES];
    union {
        uint64_t word;
        tl_rule rule;
    } cached = {atomic_load_explicit(&slot->rule, memory_order_relaxed)};
    if ((atomic_load_explicit(&slot->check, memory_order_relaxed) ^ cached.word) != m->base + pc) {
        cached.rule = tl_rule_find(&m->object, pc);
        atomic_store_explicit(&slot->rule, cached.word, memory_order_relaxed);
        atomic_store_explicit(&slot->check, (m->base + pc) ^ cached.word, memory_order_relaxed);
    }
    return cached.rule;
}

/* A call that is on the stack already closes a cycle, which is dropped. What remains is a chain of
 * calls that were really made, and a tree walk of any depth gives only a few such chains. */
static bool push(walk *w, uint64_t frame, uint64_t hash)
{
    uint8_t *hint = &w->seen[hash % SEEN_SLOTS];
    unsigned at = TL_MIN(*hint, w->depth);
    while (at && w->frames[at - 1] != frame) /* only after two frames have shared a hint */
        at--;
    if (at) {
        w->depth = at;
        w->recursive = true;
    } else if (w->depth < TL_DEEPEST_STACK) {
        w->frames[w->depth++] = frame;
    } else {
        return false;
    }
    *hint = (uint8_t)w->depth;
    return true;
}

static void walk_stack(tl_journal *journal, tl_capture *capture, walk *w)
{
    tl_registers registers = capture->registers;
    const module *m = NULL;
    tl_readable readable = *capture->readable;
    tl_rule rule = {.kind = TL_RULE_UNKNOWN};
    for (unsigned i = 0; i < LONGEST_WALK; i++) {
        uintptr_t pc = registers.pc - !registers.interrupted; /* within the call */
        if (!m || pc - m->object.start >= m->object.end - m->object.start)
            m = module_of(journal, w, pc);
        if (!m) {
            push(w, 0, 0);
            break;
        }
        uint64_t hash = tl_mix(0, m->base + pc);
        if (i < OWN_DEPTH && pc - capture->own_start < capture->own_end - capture->own_start) {
            w->depth = 0;
            w->recursive = false;
        } else if (!push(w, m->base + pc, hash)) {
            break;
        }
        rule = rule_of(journal, m, pc, hash);
        if (!tl_unwind_step(&registers, rule, &readable))
            break;
    }
    w->truncated = rule.kind != TL_RULE_OUTERMOST;
    *capture->readable = readable;
}

static tl_stack_entry *entry_for(tl_journal *journal, const tl_capture *capture, const walk *w)
{
    size_t size = w->depth * sizeof *w->frames;
    uint64_t sum = (uint64_t)capture->span << 32 | capture->pool;
    for (unsigned i = 0; i < w->depth; i++)
        sum = (sum << 7 | sum >> 57) + w->frames[i];
    uint32_t hash = (uint32_t)tl_mix(0, sum);
    tl_stack_entry *stack;
    for (uint32_t at = tl_journal_first(journal, hash); at; at = stack->entry.next) {
        stack = tl_journal_at(journal, at);
        if (stack->entry.hash == hash && stack->entry.kind == TL_ENTRY_STACK &&
            stack->depth == w->depth && stack->span == capture->span &&
            stack->pool == capture->pool && memcmp(stack->frames, w->frames, size) == 0)
            return stack;
    }
    if (!(stack = tl_journal_add(journal, sizeof *stack + size)))
        return NULL;
    stack->span = capture->span;
    stack->pool = capture->pool;
    stack->depth = w->depth;
    stack->truncated = w->truncated;
    stack->costs.min_size = UINT64_MAX;
    memcpy(stack->frames, w->frames, size);
    tl_journal_publish(journal, &stack->entry, TL_ENTRY_STACK, hash);
    return stack;
}

tl_stack_entry *tl_journal_capture(tl_journal *journal, tl_capture *capture)
{
    walk w; /* not cleared as a whole, which would cost as much as the walk */
    w.depth = 0;
    w.recursive = false;
    memset(w.seen, 0, sizeof w.seen);
    walk_stack(journal, capture, &w);
    tl_stack_entry *stack = entry_for(journal, capture, &w);
    if (!stack)
        journal->head->lost++;
    else if (w.recursive)
        atomic_store_explicit(&stack->recursive, true, memory_order_relaxed);
    return stack;
}
