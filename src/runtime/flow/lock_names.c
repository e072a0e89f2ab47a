#include "runtime/flow/lock_names.h"

#include "core/base/format.h"
#include "core/base/monotonic.h"
#include "core/base/sandbox.h"
#include "core/base/strings.h"
#include "core/symbols/copies.h"
#include "runtime/flow/lock_read.h"
#include "runtime/flow/symbol.h"
#include "runtime/process/lock.h"
#include "runtime/process/warnings.h"
#include <string.h>

enum { OTHER_LOCKS_KEY = 1 };

static _Atomic uint64_t unloads;

void tl_lock_entries_doubt(void)
{
    unloads++;
}

/* tally_mutex_lock_as marks the name that it was given with a leading '='. */
static bool has_given_name(const tl_attempt *attempt)
{
    return !attempt->hooked && *(const char *)attempt->site == '=';
}

static uint64_t own_key(const tl_lock_search *search)
{
    return (uintptr_t)(search->is_static ? search->attempt->lock : search->attempt->site);
}

/* The key that it gets now, if it has no entry of its own yet. */
static uint64_t new_key(const tl_lock_search *search)
{
    const tl_attempt *attempt = search->attempt;
    if (search->is_static && search->handover->process->static_locks >= TL_MOST_STATIC_LOCKS)
        return tl_mix(tl_mix(0, (uintptr_t)tl_lock_page(attempt->lock)), (uintptr_t)attempt->site);
    return own_key(search);
}

static tl_lock_entry *next_with_key(tl_journal *journal, uint64_t key, tl_lock_entry *lock)
{
    do
        lock = tl_journal_find(journal, TL_ENTRY_LOCK, (uint32_t)tl_mix(0, key), lock);
    while (lock && lock->key != key);
    return lock;
}

static tl_lock_entry *find_checked(tl_journal *journal, uint64_t key)
{
    tl_lock_entry *lock = NULL;
    while ((lock = next_with_key(journal, key, lock)) && lock->checked_at != unloads)
        continue;
    return lock;
}

/* Widens the range of an entry that several static locks share. */
static void include(tl_lock_entry *lock, uint64_t address)
{
    uint64_t lowest = lock->lowest, highest = lock->highest;
    uint64_t frame = lowest - tl_frame_address(lowest) + address;
    while (frame < lowest && !atomic_compare_exchange_weak(&lock->lowest, &lowest, frame))
        continue;
    while (frame > highest && !atomic_compare_exchange_weak(&lock->highest, &highest, frame))
        continue;
}

void tl_lock_entry_find(tl_lock_search *search)
{
    tl_journal *journal = search->handover->journal;
    uintptr_t address = (uintptr_t)search->attempt->lock;
    tl_object home = {0};
    search->is_static =
        TL_ON_LINUX && !has_given_name(search->attempt) && tl_object_find(address, &home);
    search->lock = find_checked(journal, own_key(search));
    if (!search->lock && search->is_static) {
        search->lock = find_checked(journal, new_key(search));
        if (search->lock)
            include(search->lock, address - home.bias);
    }
    if (!search->lock && search->handover->process->locks > TL_MOST_LOCKS)
        search->lock = next_with_key(journal, OTHER_LOCKS_KEY, NULL);
}

/* 0 for an address that is in no module. */
static uint64_t frame_of(TL_UNUSED tl_journal *journal, TL_UNUSED uintptr_t address)
{
#if TL_ON_LINUX
    tl_object object;
    uint64_t module = tl_object_find(address, &object) ? tl_journal_module(journal, &object) : 0;
    if (module)
        return module << TL_ADDRESS_BITS | tl_frame_address(address - object.bias);
#endif
    return 0;
}

static void describe(const tl_lock_search *search, tl_lock_entry *lock)
{
    tl_journal *journal = search->handover->journal;
    const tl_attempt *attempt = search->attempt;
    const char *text = attempt->site;
    if (search->is_static)
        lock->lowest = lock->highest = frame_of(journal, (uintptr_t)attempt->lock);
    if (attempt->hooked) {
        /* One byte back from the return address is within the call. */
        lock->caller = frame_of(journal, (uintptr_t)attempt->site - 1);
        if (!lock->caller)
            lock->text = tl_journal_name(journal, "(generated code)");
    } else {
        lock->text = tl_journal_name(journal, text + (*text == '&' || *text == '='));
        lock->place = tl_journal_name(journal, text + strlen(text) + 1);
    }
}

static bool is_same_lock(const tl_lock_entry *old, const tl_lock_entry *now)
{
    if (now->lowest) /* the key has already matched its address */
        return old->lowest >> TL_ADDRESS_BITS == now->lowest >> TL_ADDRESS_BITS;
    return old->caller == now->caller && old->text == now->text && old->place == now->place;
}

static tl_lock_entry *confirm(tl_journal *journal, uint64_t key, const tl_lock_entry *wanted)
{
    tl_lock_entry *lock = NULL;
    while ((lock = next_with_key(journal, key, lock)) && !is_same_lock(lock, wanted))
        continue;
    if (lock)
        lock->checked_at = wanted->checked_at;
    return lock;
}

static tl_lock_entry *add(const tl_lock_search *search, const tl_lock_entry *wanted)
{
    tl_journal *journal = search->handover->journal;
    tl_process_entry *process = search->handover->process;
    tl_lock_entry *lock = tl_journal_add(journal, sizeof *lock);
    if (!lock)
        return NULL;
    lock->key = OTHER_LOCKS_KEY;
    lock->is_mutex = search->attempt->mode == TL_MUTEX;
    if (process->locks++ < TL_MOST_LOCKS) {
        lock->key = new_key(search);
        lock->checked_at = wanted->checked_at;
        describe(search, lock);
        process->static_locks += search->is_static;
    }
    /* Its file may be gone by the time of the report, and only a recording keeps copies. */
    if (!search->attempt->hooked)
        tl_lock_entry_name(journal, lock);
    tl_journal_publish(journal, &lock->entry, TL_ENTRY_LOCK, (uint32_t)tl_mix(0, lock->key));
    return lock;
}

void tl_lock_entry_make(tl_lock_search *search)
{
    tl_journal *journal = search->handover->journal;
    tl_lock_entry wanted = {.checked_at = unloads};
    describe(search, &wanted);
    if (!(search->lock = confirm(journal, own_key(search), &wanted)) &&
        (search->lock = confirm(journal, new_key(search), &wanted)))
        include(search->lock, tl_frame_address(wanted.lowest));
    if (!search->lock)
        search->lock = add(search, &wanted);
}

/* NULL if the file is no longer the one that was loaded, or opening it might be fatal. */
static const char *file_of(const tl_module_entry *module)
{
    return !tl_sandbox_is_new() && tl_code_matches(module->path, module->stamp) ? module->path
                                                                                : NULL;
}

/* An annotation's own text is better than an offset, or a symbol that C++ has mangled. */
static void work_out_name(tl_journal_view journal, const tl_lock_entry *lock,
                          char name[TL_LOCK_NAME_SIZE])
{
    const tl_module_entry *home = tl_frame_module(journal, lock->lowest);
    const tl_module_entry *caller = tl_frame_module(journal, lock->caller);
    const char *text = tl_entry_name(journal, lock->text);
    size_t call = tl_frame_address(lock->caller);
    tl_elf_symbol function;
    if (home && tl_lock_symbol(file_of(home), lock, name) && !(text && !strncmp(name, "_Z", 2)))
        return;
    if (text || (!home && !caller))
        tl_format(name, TL_LOCK_NAME_SIZE, "%s", text ? text : TL_OTHER_LOCKS);
    else if (home)
        tl_format(name, TL_LOCK_NAME_SIZE, "%s@%#zx", tl_base_name(home->path),
                  (size_t)tl_frame_address(lock->lowest));
    else if (file_of(caller) && tl_elf_symbol_at(caller->path, call, &function))
        tl_format(name, TL_LOCK_NAME_SIZE, "%s+%#zx", function.name, function.offset);
    else
        tl_format(name, TL_LOCK_NAME_SIZE, "%s+%#zx", tl_base_name(caller->path), call);
}

const char *tl_lock_entry_name(tl_journal *journal, tl_lock_entry *lock)
{
    if (!lock->name) {
        TL_KEEP_ERRNO;
        TL_NO_CANCEL;
        char name[TL_LOCK_NAME_SIZE];
        work_out_name(tl_journal_view_of(journal), lock, name);
        lock->name = tl_journal_name(journal, name);
    }
    const char *name = tl_entry_name(tl_journal_view_of(journal), lock->name);
    return name ? name : TL_OTHER_LOCKS;
}

static void name_row(const tl_lock_reader *reader, const tl_lock_entry *lock, tl_run_lock *row)
{
    const tl_module_entry *caller = tl_frame_module(reader->journal, lock->caller);
    char name[TL_LOCK_NAME_SIZE];
    row->name = tl_lock_entry_name(reader->context, (tl_lock_entry *)lock);
    if (lock->lowest != lock->highest) { /* more may have joined it since it was named */
        work_out_name(reader->journal, lock, name);
        row->name = tl_arena_copy(reader->arena, name);
    }
    row->site = caller ? tl_arena_format(reader->arena, "%s+%#zx", caller->path,
                                         (size_t)tl_frame_address(lock->caller))
                       : tl_entry_name(reader->journal, lock->place);
    if (strcmp(row->name, TL_OTHER_LOCKS) == 0)
        tl_process_warn(TL_OTHER_LOCKS_WARNING);
}

void tl_locks_collect(tl_arena *arena, tl_run_flow *flow)
{
    const tl_handover *handover = tl_handover_find();
    if (handover)
        tl_locks_read(&(tl_lock_reader){tl_journal_view_of(handover->journal), arena,
                                        handover->process->generation, tl_monotonic_ns(), name_row,
                                        handover->journal},
                      flow);
}
