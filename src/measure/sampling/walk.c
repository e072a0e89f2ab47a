#include "measure/sampling/walk.h"

#include "measure/sampling/instructions.h"
#include "measure/sampling/proc.h"
#include <stdlib.h>

enum {
    WORD = sizeof(uint64_t),
    LONGEST_WALK = 16384,
    LONGEST_CYCLE = 64,
    CACHE_BITS = 14,
    LARGEST_STACK = 8 << 20,
    SMALLEST_READ = 16 << 10,
    WITNESSES = 3,
    /* These bound the search for a return address. */
    LONGEST_SEARCH = 64 << 10,
    PUSHED_BYTES = 8 * WORD, /* the registers that a function saves, with padding */
    LONGEST_PROLOGUE = 32,
    LONGEST_FUNCTION = 16 << 10,
    TRIAL_STEPS = 12,
};

/* What is known of the code at a place. The second half is found only when it is needed. */
typedef struct known_place {
    tl_code_place place;
    tl_unwind_rule rule;
    uint64_t function;
    bool has_call;
    tl_call_site call; /* the one that ends just after this place */
    struct {
        bool lacks_table;
        uint64_t frame_size;
    } callees[2]; /* its targets */
} known_place;

struct tl_walker {
    known_place cache[1 << CACHE_BITS];
    uint8_t live[LARGEST_STACK]; /* the thread's stack as it is now; untouched pages cost nothing */
};

typedef struct stack_walk {
    tl_walker *walker;
    tl_address_space *space;
    pid_t tid;
    const tl_stack_copy *copy;
    /* Offsets from the stack pointer. The witnesses are the latest return addresses in the copy. */
    size_t witnesses[WITNESSES], witness_count;
    size_t live_end;  /* of what has been read of the stack as it is now */
    bool has_changed; /* a witness is no longer there, or the stack could not be read */
} stack_walk;

typedef struct walk_frame {
    tl_registers r;
    bool knows_fp;
} walk_frame;

tl_walker *tl_walker_create(void)
{
    return calloc(1, sizeof(tl_walker));
}

static bool read_live(stack_walk *w, size_t end)
{
    uint8_t *live = w->walker->live;
    bool is_first = !w->live_end;
    size_t count = TL_MIN(w->witness_count, WITNESSES);
    size_t start = is_first ? w->copy->size / WORD * WORD : w->live_end;
    for (size_t i = 0; is_first && i < count; i++)
        start = TL_MIN(start, w->witnesses[i]);
    size_t size = TL_MIN(TL_MAX(end - start, TL_MAX(start, SMALLEST_READ)), LARGEST_STACK - start);
    w->live_end =
        start + tl_proc_read_memory(w->tid, w->copy->registers.sp + start, live + start, size);
    for (size_t i = 0; is_first && i < count; i++)
        w->has_changed |=
            memcmp(live + w->witnesses[i], w->copy->bytes + w->witnesses[i], WORD) != 0;
    w->has_changed |= w->live_end < end;
    return !w->has_changed;
}

static bool load(stack_walk *w, uint64_t address, uintptr_t *word)
{
    uint64_t offset = address - w->copy->registers.sp;
    if (offset % WORD || offset >= LARGEST_STACK)
        return false;
    bool is_copied = offset + WORD <= w->copy->size;
    if (!is_copied && (!w->copy->is_partial || w->has_changed ||
                       (offset + WORD > w->live_end && !read_live(w, offset + WORD))))
        return false;
    memcpy(word, (is_copied ? w->copy->bytes : w->walker->live) + offset, WORD);
    return true;
}

/* NULL for code that is in no file that we can read. */
static tl_elf_code *code_of(const stack_walk *w, tl_code_place place)
{
    tl_elf_code *code = &w->space->images->all[tl_place_image(place)].code;
    return code->segment_count ? code : NULL;
}

static known_place *look_up(const stack_walk *w, tl_code_place place)
{
    known_place *known =
        &w->walker->cache[place * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS)];
    tl_elf_code *code = code_of(w, place);
    if (known->place != place) {
        *known = (known_place){.place = place};
        if (code)
            known->rule = tl_elf_code_rule(code, tl_place_address(place), &known->function);
    }
    return known;
}

/* A return address is one past its call, and may be in the next function. */
static tl_code_place place_of(const stack_walk *w, const tl_registers *r)
{
    return tl_space_find(w->space, r->pc - !r->interrupted);
}

/* What is known of the call that would return to an address. Code that we cannot read may have a
 * call anywhere. */
static known_place call_returning_to(const stack_walk *w, uint64_t address)
{
    tl_code_place place = tl_space_find(w->space, address - 1);
    tl_elf_code *code = place ? code_of(w, place) : NULL;
    if (!code)
        return (known_place){place, .call.kind = place ? TL_INDIRECT_CALL : TL_NO_CALL};
    known_place *known = look_up(w, place);
    if (!known->has_call) {
        known->has_call = true;
        known->call = tl_call_before(code, tl_place_address(place) + 1);
        for (size_t i = 0; known->call.kind == TL_DIRECT_CALL && i < TL_COUNT(known->callees);
             i++) {
            uint64_t target = known->call.targets[i], function;
            tl_elf_code_rule(code, target, &function);
            known->callees[i].lacks_table = target && !function;
            known->callees[i].frame_size = function ? 0 : tl_frame_size(code, target);
        }
    }
    return *known;
}

/* The kernel returns from a signal handler to code that no call leads to. */
static bool is_return_address(const stack_walk *w, uint64_t address)
{
    known_place known = call_returning_to(w, address);
    return known.call.kind != TL_NO_CALL || known.rule.kind == TL_RULE_SIGNAL;
}

static bool return_through(stack_walk *w, walk_frame *f, uint64_t slot, uint64_t sp)
{
    uintptr_t pc = f->r.link;
    if (sp < f->r.sp || (slot && !load(w, slot, &pc)))
        return false;
    uint64_t offset = slot - w->copy->registers.sp;
    if (slot && offset + WORD <= w->copy->size)
        w->witnesses[w->witness_count++ % WITNESSES] = offset;
    /* The high bits may hold a signature. */
    f->r = (tl_registers){.pc = tl_place_address(pc), .sp = sp, .fp = f->r.fp};
    return pc;
}

static bool leave_handler(stack_walk *w, walk_frame *f)
{
    enum { REGISTER_WORDS = 64 };
    union {
        ucontext_t context;
        uintptr_t words[REGISTER_WORDS];
    } saved = {0};
    for (size_t i = 0; i < REGISTER_WORDS; i++)
        if (!load(w, f->r.sp + TL_SIGNAL_CONTEXT_AT + i * WORD, &saved.words[i]))
            return false;
    *f = (walk_frame){tl_registers_of(&saved.context), true};
    return true;
}

static bool needs_fp(tl_unwind_rule rule)
{
    return rule.kind == TL_RULE_FROM_FP || rule.kind == TL_RULE_REALIGNED;
}

static bool step_by_rule(stack_walk *w, walk_frame *f, tl_unwind_rule rule)
{
    if (rule.kind == TL_RULE_SIGNAL)
        return leave_handler(w, f);
    uintptr_t sp = (needs_fp(rule) ? f->r.fp : f->r.sp) + (uintptr_t)rule.frame;
    if (rule.kind == TL_RULE_REALIGNED && (!load(w, sp, &sp) || !load(w, f->r.fp, &f->r.fp)))
        return false;
    uint64_t pc_slot = sp + (uint64_t)rule.pc_slot * WORD;
    /* In an epilogue, a register that has been popped already lies below the stack pointer. */
    uint64_t fp_slot = pc_slot + (uint64_t)rule.fp_slot * WORD;
    if (rule.fp_slot && fp_slot >= f->r.sp)
        f->knows_fp = load(w, fp_slot, &f->r.fp);
    return return_through(w, f, rule.pc_slot ? pc_slot : 0, sp);
}

/* A word that was left on the stack by an earlier call soon leads the tables astray, or else to the
 * true return address of `function`, whose caller is being sought, from some other function. */
static bool leads_on(stack_walk *w, walk_frame f, uint64_t function)
{
    for (int i = 0; i < TRIAL_STEPS; i++) {
        if (!f.r.interrupted && !is_return_address(w, f.r.pc))
            return false;
        known_place here = *look_up(w, place_of(w, &f.r));
        tl_unwind_rule rule = here.rule;
        if (rule.kind == TL_RULE_UNKNOWN || rule.kind == TL_RULE_OUTERMOST ||
            (needs_fp(rule) && !f.knows_fp))
            return true;
        if (!step_by_rule(w, &f, rule) ||
            (function && here.function != function &&
             call_returning_to(w, f.r.pc).call.targets[0] == function))
            return false;
    }
    return true;
}

/* A frame pointer points at the caller's, which is followed by the return address. The last in a
 * chain may return to code that never called it, as a goroutine does. */
static bool is_frame_record(stack_walk *w, uint64_t fp, uint64_t sp)
{
    uintptr_t next, pc;
    if (fp < sp || !load(w, fp, &next) || !load(w, fp + WORD, &pc))
        return false;
    known_place caller = call_returning_to(w, tl_place_address(pc));
    return is_return_address(w, tl_place_address(pc)) ||
           (!next && caller.place && !caller.function);
}

static bool may_lead_to(tl_call_site call, uint64_t function)
{
    return call.kind == TL_INDIRECT_CALL || call.targets[0] == function ||
           call.targets[1] == function;
}

/* Finds the frame pointer of a function that the tables say has one. The return address lies just
 * beyond the frame, unless alloca has added to that. */
static bool recover_fp(stack_walk *w, walk_frame *f, const known_place *here)
{
    uint64_t first = f->r.sp + tl_frame_size(code_of(w, here->place), here->function);
    uintptr_t word;
    for (uint64_t fp = first; fp < first + LONGEST_SEARCH && load(w, fp + WORD, &word);
         fp += WORD) {
        known_place caller = call_returning_to(w, tl_place_address(word));
        if (caller.call.kind == TL_NO_CALL ||
            (!may_lead_to(caller.call, here->function) && fp > first + PUSHED_BYTES))
            continue;
        walk_frame guess = {f->r, true};
        guess.r.fp = fp;
        if (step_by_rule(w, &guess, here->rule) && leads_on(w, guess, here->function)) {
            *f = guess;
            return true;
        }
    }
    return false;
}

/* Whether a word at `depth` bytes into the frame of the code at `place`, which has no table, can be
 * its return address by a direct call. That must lead to a function that has no table either, and
 * has a frame of that size. Returns how far before `place` it starts, or else LONGEST_FUNCTION. */
static uint64_t distance_from_callee(const known_place *caller, tl_code_place place, uint64_t depth)
{
    uint64_t least = LONGEST_FUNCTION;
    for (size_t i = 0; i < TL_COUNT(caller->callees); i++) {
        uint64_t into = tl_place_address(place) - caller->call.targets[i];
        if (caller->callees[i].lacks_table &&
            tl_place_image(caller->place) == tl_place_image(place) &&
            (depth - caller->callees[i].frame_size <= PUSHED_BYTES ||
             (into < LONGEST_PROLOGUE && depth <= PUSHED_BYTES)))
            least = TL_MIN(least, into);
    }
    return least;
}

/* Of the direct calls that fit, the one to the nearest function wins. Nothing ties an indirect call
 * to this code, so it is believed only if it is the first call, or part of a chain of frames. */
static bool search_for_return(stack_walk *w, walk_frame *f, tl_code_place place)
{
    uint64_t sp = f->r.sp, end = sp + LONGEST_SEARCH, nearest = LONGEST_FUNCTION;
    const walk_frame callee = *f;
    bool is_first = true;
    uintptr_t word;
    for (uint64_t slot = sp; slot < end && load(w, slot, &word); slot += WORD) {
        known_place caller = call_returning_to(w, word);
        if (caller.call.kind == TL_NO_CALL)
            continue;
        walk_frame guess = {.r = callee.r};
        guess.knows_fp = slot > sp && load(w, slot - WORD, &guess.r.fp) && !caller.function &&
                         is_frame_record(w, guess.r.fp, slot);
        if (!return_through(w, &guess, slot, slot + WORD) || !leads_on(w, guess, 0))
            continue;
        uint64_t distance = distance_from_callee(&caller, place, slot - sp);
        if (caller.call.kind == TL_INDIRECT_CALL && (is_first || guess.knows_fp))
            distance = LONGEST_FUNCTION - 1;
        if (distance < nearest) {
            *f = guess;
            nearest = distance;
            end = TL_MIN(end, slot + PUSHED_BYTES);
        }
        if (distance == LONGEST_FUNCTION - 1)
            break; /* a call further out to a function nearby would be the caller's own */
        is_first = false;
    }
    return nearest < LONGEST_FUNCTION;
}

/* A function that has no frame, or has not made it yet, would hide its caller from the chain of
 * frame pointers. An indirect call is believed only from another file, as into libc. */
static bool step_from_leaf(stack_walk *w, walk_frame *f, tl_code_place place)
{
    uintptr_t word;
    if (!f->r.interrupted || !load(w, f->r.sp, &word))
        return false;
    known_place caller = call_returning_to(w, word);
    bool is_from_afar = caller.call.kind == TL_INDIRECT_CALL && code_of(w, caller.place) &&
                        tl_place_image(caller.place) != tl_place_image(place);
    walk_frame guess = *f;
    if ((!is_from_afar && distance_from_callee(&caller, place, 0) == LONGEST_FUNCTION) ||
        !return_through(w, &guess, f->r.sp, f->r.sp + WORD) || !leads_on(w, guess, 0))
        return false;
    *f = guess;
    return true;
}

typedef enum step_result { STEPPED, OUTERMOST, CUT } step_result;

/* `is_in_chain` says that this frame was reached by a frame pointer, so that 0 ends the chain. */
static step_result step_without_rule(stack_walk *w, walk_frame *f, tl_code_place place,
                                     bool *is_in_chain)
{
    bool can_search = TL_CALLS_PUSH && code_of(w, place), was_in_chain = *is_in_chain;
    uint64_t fp = f->r.fp;
    *is_in_chain = false;
    if (was_in_chain && !fp)
        return OUTERMOST;
    if (can_search && step_from_leaf(w, f, place))
        return STEPPED;
    uint64_t go =
        can_search ? tl_elf_code_go_function(code_of(w, place), tl_place_address(place)) : 0;
    if (go && !f->knows_fp) {
        /* Go's frame ends with the frame pointer, which some versions count in its size. */
        uint64_t size = TL_MAX(tl_frame_size(code_of(w, place), go), WORD);
        fp = f->r.sp + size - WORD;
        fp += is_frame_record(w, fp, f->r.sp) ? 0 : WORD;
        f->knows_fp = true;
    }
    if (f->knows_fp && is_frame_record(w, fp, f->r.sp)) {
        *is_in_chain = load(w, fp, &f->r.fp) && return_through(w, f, fp + WORD, fp + 2 * WORD);
        return *is_in_chain ? STEPPED : CUT;
    }
    return can_search && !go && !was_in_chain && search_for_return(w, f, place) ? STEPPED : CUT;
}

static step_result step(stack_walk *w, walk_frame *f, tl_code_place place, bool *is_in_chain)
{
    known_place here = *look_up(w, place);
    if (here.rule.kind == TL_RULE_UNKNOWN)
        return step_without_rule(w, f, place, is_in_chain);
    if (here.rule.kind == TL_RULE_OUTERMOST)
        return OUTERMOST;
    *is_in_chain = false;
    if (needs_fp(here.rule) && !f->knows_fp)
        return here.rule.kind == TL_RULE_FROM_FP && recover_fp(w, f, &here) ? STEPPED : CUT;
    bool had_witness = w->witness_count;
    if (!step_by_rule(w, f, here.rule))
        return CUT;
    if (had_witness || w->witness_count || !w->live_end)
        return STEPPED;
    /* This one frame was larger than the copy, so only its caller can show that it is still there.
     */
    tl_call_site call = call_returning_to(w, f->r.pc).call;
    w->witness_count = 1;
    return may_lead_to(call, here.function) ? STEPPED : CUT;
}

static void fold_repeat(tl_walked_stack *stack, size_t first)
{
    const tl_code_place *end = stack->frames + stack->depth;
    for (size_t length = 1; length <= LONGEST_CYCLE && 2 * length <= stack->depth - first;
         length++) {
        const tl_code_place *run = end - length;
        if (end[-1] == run[-1] && memcmp(run, run - length, length * sizeof *run) == 0) {
            stack->depth -= length;
            stack->recursive = true;
            return;
        }
    }
}

void tl_walk_stack(tl_walker *walker, tl_address_space *space, pid_t tid, const tl_stack_copy *copy,
                   tl_walked_stack *stack)
{
    stack_walk w = {walker, space, tid, .copy = copy};
    walk_frame f = {copy->registers, copy->knows_fp};
    size_t first = stack->depth;
    step_result result = STEPPED;
    bool is_in_chain = false;
    for (int i = 0; result == STEPPED && i < LONGEST_WALK && stack->depth < TL_DEEPEST_SAMPLE;
         i++) {
        tl_code_place place = place_of(&w, &f.r);
        if (!place)
            break;
        stack->frames[stack->depth++] = place;
        fold_repeat(stack, first);
        result = step(&w, &f, place, &is_in_chain);
    }
    stack->truncated = result != OUTERMOST;
}
