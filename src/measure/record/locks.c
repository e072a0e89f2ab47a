/* The locks in a recording's journals, with their names and lines. The text is the namer's. */
#include "core/base/strings.h"
#include "core/symbols/symbols.h"
#include "measure/record/findings.h"
#include "runtime/flow/lock_read.h"
#include <inttypes.h>
#include <string.h>

typedef struct lock_collection {
    tl_namer *namer;
    tl_run *run;
    /* Many processes have the same static locks, and finding a variable takes a search. */
    tl_index by_address, renamed;
    tl_strings variables;
} lock_collection;

static uint32_t number_of(tl_namer *namer, const tl_module_entry *module)
{
    return tl_namer_module(namer, module->path, module->stamp);
}

/* The user's line, rather than that of std::mutex or another wrapper that was inlined into it. */
static tl_run_frame find_caller(tl_namer *namer, const tl_module_entry *module, uint64_t address)
{
    tl_run_frames frames = tl_namer_frames(namer, number_of(namer, module), address);
    size_t at = 0;
    while (at + 1 < frames.count && frames.items[at].file &&
           strstr(frames.items[at].file, "/include/"))
        at++;
    return frames.count ? frames.items[at] : (tl_run_frame){.function = ""};
}

/* As "function (file.c:42)"; with no lines as "function+0x1c"; with no symbols as "libz.so+0x3f20".
 */
static void name_by_caller(tl_arena *arena, tl_namer *namer, const tl_module_entry *module,
                           uint64_t address, tl_run_lock *row)
{
    tl_run_frame frame = find_caller(namer, module, address);
    if (frame.file) {
        row->site = tl_arena_format(arena, "%s:%u", frame.file, (unsigned)frame.line);
        row->name = tl_arena_format(arena, "%s (%s)", frame.function, tl_base_name(row->site));
        return;
    }
    row->site = tl_arena_format(arena, "%s+%#" PRIx64, module->path, address);
    row->name = tl_base_name(row->site);
    const char *file = tl_namer_file(namer, number_of(namer, module));
    if (file && strstr(frame.function, tl_base_name(module->path)) != frame.function)
        row->name =
            tl_arena_format(arena, "%s+%#" PRIx64, frame.function,
                            address - tl_symbols_function_start(namer->symbols, file, address));
}

static const char *find_variable(tl_arena *arena, tl_namer *namer, const tl_module_entry *module,
                                 const tl_lock_entry *lock)
{
    char name[TL_LOCK_NAME_SIZE];
    if (!tl_lock_symbol(tl_namer_file(namer, number_of(namer, module)), lock, name))
        return tl_arena_format(arena, "%s@%#" PRIx64, tl_base_name(module->path),
                               tl_frame_address(lock->lowest));
    int length = (int)strcspn(name, "+");
    const char *symbol = tl_arena_format(arena, "%.*s", length, name);
    return tl_arena_format(arena, "%s%s", tl_symbols_readable(namer->symbols, symbol),
                           name + length);
}

static const char *name_variable(lock_collection *all, const tl_module_entry *module,
                                 const tl_lock_entry *lock)
{
    uint64_t key =
        (uint64_t)number_of(all->namer, module) << TL_ADDRESS_BITS | tl_frame_address(lock->lowest);
    const char **known = lock->lowest == lock->highest
                             ? TL_INDEXED(&all->by_address, &all->variables, "", key)
                             : NULL;
    if (known && !*known)
        *known = find_variable(&all->run->arena, all->namer, module, lock);
    return known ? *known : find_variable(&all->run->arena, all->namer, module, lock);
}

static void rename_calls(tl_run_calls *calls, const char *old, const char *name)
{
    TL_EACH(call, calls)
        if (call->waited_for && strcmp(call->waited_for, old) == 0)
            call->waited_for = name;
}

/* The process knew only symbols when it told its spans what they had waited for. */
static void rename_mentions(lock_collection *all, const char *old, const char *name)
{
    tl_run_profile *profile = &all->run->profile;
    if (strcmp(old, name) == 0 || tl_index_find(&all->renamed, old, 0) >= 0)
        return;
    tl_index_intern(&all->renamed, old);
    TL_EACH(span, &profile->spans) {
        rename_calls(&span->slowest, old, name);
        rename_calls(&span->latest, old, name);
    }
    if (profile->timeline)
        TL_EACH(event, &profile->timeline->events)
            if (strcmp(event->name, old) == 0)
                event->name = name;
}

static void name_row(const tl_lock_reader *reader, const tl_lock_entry *lock, tl_run_lock *row)
{
    lock_collection *all = reader->context;
    tl_arena *arena = &all->run->arena;
    const tl_module_entry *home = tl_frame_module(reader->journal, lock->lowest);
    const tl_module_entry *caller = tl_frame_module(reader->journal, lock->caller);
    const char *text = tl_entry_name(reader->journal, lock->text);
    const char *own_name = tl_entry_name(reader->journal, lock->name);
    if (caller) {
        name_by_caller(arena, all->namer, caller, tl_frame_address(lock->caller), row);
    } else {
        row->name = own_name ? own_name : text;
        row->site = tl_entry_name(reader->journal, lock->place);
    }
    row->name = row->name ? row->name : TL_OTHER_LOCKS;
    bool is_annotated = lock->place && lock->lowest == lock->highest;
    if (home && !is_annotated)
        row->name = name_variable(all, home, lock);
    row->name = tl_namer_keep(all->namer, row->name);
    row->site = tl_namer_keep(all->namer, row->site);
    if (own_name && lock->span_name)
        rename_mentions(all, own_name, row->name);
}

uint64_t tl_findings_add_locks(const tl_journal_reading *reading, tl_run *run)
{
    lock_collection all = {reading->namer, run, .by_address = {.arena = &run->arena},
                           .renamed = {.arena = &run->arena}};
    uint64_t lost = 0;
    TL_EACH(copy, &reading->set->copies) {
        lost += copy->head->kind == TL_JOURNAL_PROCESS ? copy->head->lost : 0;
        if (!copy->process || !copy->process->locks)
            continue;
        uint64_t ended =
            copy->is_running ? reading->set->time : tl_census_end_of(reading->census, copy->head);
        tl_locks_read(&(tl_lock_reader){tl_copy_view(copy->head), &run->arena,
                                        copy->process->generation, ended, name_row, &all},
                      &run->profile.flow);
    }
    return lost;
}
