#include "translator/paths/paths.h"

#include "translator/model/model.h"
#include "translator/paths/costs.h"
#include "translator/paths/shadow.h"
#include "translator/paths/sites.h"
#include "translator/pauses.h"
#include "translator/process.h"
#include "translator/profile.h"
#include "translator/runtime.h"

enum {
    WORD = sizeof(uint64_t),
    SMALL_FRAME = 4096,     /* so little below a frame, the stack pointer is on the same stack */
    LARGE_FRAME = 64 << 10, /* and so much below, it is taken to be on another */
    SIGNAL_RETURN = 1       /* stands for the return address of a signal's frame */
};

bool tl_paths_start(void)
{
    if (!tl_is_profiling())
        return !tl_is_simulating() || tl_functions_start();
    return tl_functions_start() && tl_sites_start() && tl_tree_start() && tl_shadow_start() &&
           tl_path_costs_start() && tl_paths_start_thread(tl_threads);
}

bool tl_paths_start_thread(tl_thread *thread)
{
    return !tl_is_profiling() || tl_shadow_start_thread(thread);
}

/* Code that no table lists is told apart only by its module. */
static bool holds(const tl_path_node *node, uint64_t pc)
{
    return node->parent && tl_function_holds(node->function, pc) &&
           (node->function->size || !((node->place ^ tl_profile_place_of(pc)) >> TL_PLACE_BITS));
}

/* Where a jump leads, and what it calls. A jump into the midst of a function that shares the
 * frame, as from its cold part, goes back to it. */
static tl_path_cell resolve_jump(tl_path_node *from, uint64_t site, uint64_t target)
{
    if (holds(from, target))
        return (tl_path_cell){.own_edge.leads_to = from};
    const tl_code_function *function = tl_function_at(target);
    for (tl_path_node *node = from; node->is_jump; node = node->parent)
        if (node->parent->function == function && function->size && function->start != target)
            return (tl_path_cell){.own_edge.leads_to = node->parent};
    tl_path_node *callee = tl_tree_child(from, from->parent ? site : 0, target, from->parent);
    return (tl_path_cell){.own_edge.leads_to = callee->runs_as, .callee = callee};
}

/* Makes the current path one of the function at `pc`, as if by a jump. */
static void arrive(tl_thread *thread, uint64_t pc)
{
    tl_path_node *from = thread->shadow_top->node;
    tl_path_cell jump = resolve_jump(from, from->place, pc);
    if (jump.callee && (!from->parent || jump.callee->function->start == pc))
        tl_tree_count_call(jump.callee);
    thread->shadow_top->node = jump.own_edge.leads_to;
    tl_path_costs_watch(jump.own_edge.leads_to);
}

static tl_path_node *call_root(const tl_thread *thread, uint64_t pc)
{
    tl_path_node *root = tl_tree_child(thread->paths->tree, 0, pc, false);
    tl_tree_count_call(root);
    return root;
}

/* For a return or an indirect jump. If it has left the current frame, as longjmp, an exception or a
 * switch between fibres does, this goes to the right one and returns true. */
static bool change_frame(tl_thread *thread, uint64_t stack_pointer, uint64_t target, bool is_return)
{
    const tl_shadow_frame before = *thread->shadow_top;
    if (before.address != TL_NO_CALL && before.address - stack_pointer < SMALL_FRAME)
        return false;
    if (tl_shadow_unwind(thread, stack_pointer, target))
        return true;
    const tl_shadow_frame now = *thread->shadow_top;
    const tl_code_function *function = tl_function_at(target);
    bool starts_fibre = now.address - stack_pointer > LARGE_FRAME ||
                        (function->start == target && (is_return || now.address != before.address));
    if (!function->size || holds(now.node, target) || !starts_fibre)
        return now.address != before.address;
    tl_shadow_start_root(thread, call_root(thread, target));
    return true;
}

static tl_path_edge *edge_in_slots(tl_path_node *node, const tl_path_site *site)
{
    return (tl_path_edge *)&node->slots[site->slot - 1];
}

/* The first way that a site takes from a node is also copied to its slots, if it has any. */
static tl_path_cell *add_cell(tl_path_node *node, const tl_path_site *site, uint64_t target)
{
    tl_path_cell cell = {0};
    if (site->kind == TL_SITE_JUMP) {
        cell = resolve_jump(node, site->place, target);
    } else if (site->kind == TL_SITE_CALL) {
        cell.callee = tl_tree_child(node, site->place, target, false);
        cell.own_edge.leads_to = cell.callee->runs_as;
    }
    if (site->kind == TL_SITE_COUNT || site->counts_block) {
        cell.block = site->block;
        cell.instructions = tl_cache.blocks[site->block].size.instructions;
    }
    cell.site = (uint32_t)(site - tl_path_sites);
    tl_path_cell *added = tl_tree_add_cell(node, cell, site->target ? 0 : target);
    /* A PLT entry's first jump is to the lazy binder, and no later one is. */
    if (!site->slot || edge_in_slots(node, site)->leads_to ||
        (!site->target && tl_starts_binding(target)))
        return added;
    added->edge = edge_in_slots(node, site);
    added->edge->leads_to = cell.own_edge.leads_to;
    if (!site->target)
        added->edge->target_key = TL_TARGET_KEY(target);
    return added;
}

/* Does in C what the site's code does, and what it cannot. `is_counted` says that a signal came
 * after the code had counted this run. */
static void follow(tl_thread *thread, const tl_path_site *site, uint64_t target, bool is_counted)
{
    uint64_t stack_pointer = thread->registers[TL_RSP];
    if (site->kind == TL_SITE_RETURN) {
        change_frame(thread, stack_pointer - site->return_address, target, true);
        arrive(thread, target);
        return;
    }
    tl_path_node *node = thread->shadow_top->node;
    tl_path_cell *cell =
        tl_tree_find_cell(node, (uint32_t)(site - tl_path_sites), site->target ? 0 : target);
    if (!cell && site->kind == TL_SITE_JUMP && !site->target) {
        if (node->function->size && holds(node, target))
            return;
        if (change_frame(thread, stack_pointer, target, false)) {
            arrive(thread, target);
            return;
        }
    }
    cell = cell ? cell : add_cell(node, site, target);
    cell->edge->runs += !is_counted;
    if (site->kind == TL_SITE_JUMP)
        thread->shadow_top->node = cell->edge->leads_to;
    else if (site->kind == TL_SITE_CALL)
        tl_shadow_push(
            thread, (tl_shadow_frame){cell->edge->leads_to, stack_pointer, site->return_address});
}

uint64_t tl_paths_serve(tl_thread *thread, const tl_exit *exit)
{
    const tl_path_site *site = &tl_path_sites[exit->pc];
    if (!tl_is_refused())
        follow(thread, site, tl_site_is_indirect(site) ? thread->target : site->target, false);
    thread->path = thread->shadow_top->node;
    return site->end;
}

static void uncount(tl_path_node *node, const tl_path_site *site)
{
    if (site->slot)
        node->slots[site->slot - 1]--;
    else
        tl_tree_find_cell(node, (uint32_t)(site - tl_path_sites), 0)->edge->runs--;
    tl_path_costs_watch(node);
}

void tl_paths_recover(tl_thread *thread, uint64_t code, uint64_t pc)
{
    if (!thread->paths || tl_is_refused())
        return;
    const tl_code_block *block = tl_cache_block_at(code);
    const tl_mark *mark = tl_cache_mark_at(code);
    uint32_t number = tl_block_number(block);
    const tl_path_site *branch =
        mark->flags & TL_MARK_UNFOLLOWED ? tl_site_before(number, code) : NULL;
    bool is_counted = (mark->flags & TL_MARK_PROFILED) || (branch && branch->counts_block);
    if (is_counted && mark->instructions < block->size.instructions) {
        uncount(thread->shadow_top->node, tl_site_counting(number));
        is_counted = false;
    }
    if (!is_counted && (mark->instructions || block->parent))
        tl_tree_count_part(thread->shadow_top->node, number, mark->instructions);
    if (branch)
        follow(thread, branch, branch->target ? branch->target : pc,
               mark->flags & TL_MARK_CELL_COUNTED);
}

static bool is_following(const tl_thread *thread)
{
    return thread->paths && !tl_thread_is_quiet(thread) && !tl_is_refused();
}

void tl_paths_resume(tl_thread *thread, uint64_t pc)
{
    if (is_following(thread))
        change_frame(thread, thread->registers[TL_RSP], pc, false);
}

void tl_paths_go_on(tl_thread *thread, uint64_t pc)
{
    if (!is_following(thread))
        return;
    arrive(thread, pc);
    thread->path = thread->shadow_top->node;
    tl_model_set_account(thread, thread->path->simulated);
}

/* The code that the handler returns to, which asks the kernel to go back, is a root too. */
void tl_paths_enter_handler(tl_thread *thread, uint64_t handler)
{
    if (!thread->paths || tl_is_refused())
        return;
    uint64_t address = thread->registers[TL_RSP], restorer = *(const uint64_t *)address;
    tl_shadow_push(thread,
                   (tl_shadow_frame){call_root(thread, restorer), address + WORD, SIGNAL_RETURN});
    tl_shadow_push(thread,
                   (tl_shadow_frame){call_root(thread, handler), address, (uint32_t)restorer});
}

void tl_paths_leave_handler(tl_thread *thread, uint64_t context)
{
    if (thread->paths && !tl_is_refused())
        tl_shadow_unwind(thread, context + WORD, SIGNAL_RETURN);
}

void tl_paths_uncount_syscall(tl_thread *thread)
{
    if (thread->paths)
        thread->shadow_top->node->uncounted_syscalls += tl_profile_weight;
}

/* The bounds of all the code that has run and is gone. */
static uint64_t gone_start = UINT64_MAX, gone_end;

void tl_paths_forget_code(uint64_t start, uint64_t end, bool was_translated)
{
    tl_functions_forget();
    if (was_translated) {
        gone_start = TL_MIN(gone_start, start);
        gone_end = TL_MAX(gone_end, end);
    }
}

void tl_paths_note_module(uint64_t start, uint64_t end)
{
    if (start >= gone_end || end <= gone_start)
        return;
    for (tl_path_node *node = tl_first_node; node; node = node->next_made) {
        for (tl_path_cell *cell = node->cells; cell; cell = cell->next_of_node) {
            if (!cell->own_edge.leads_to)
                continue;
            const tl_path_site *site = &tl_path_sites[cell->site];
            uint64_t target =
                site->target ? site->target : cell->own_edge.target_key + TL_CACHE_START;
            if (target < start || target >= end)
                continue;
            cell->node = 0; /* so that no search finds it */
            if (cell->edge == &cell->own_edge)
                continue;
            cell->own_edge.runs = cell->edge->runs;
            memset(cell->edge, 0, tl_site_slot_count(site) * sizeof *node->slots);
            cell->edge = &cell->own_edge;
        }
    }
}
