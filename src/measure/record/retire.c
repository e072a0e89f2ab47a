/* Emptying a place under a process that still writes to it would harm that process, and its pid
 * alone does not tell. A child of _Fork or clone goes on using its parent's journals, a new child
 * reads them until its fork handlers have run, and a pid from another namespace means nothing here.
 * So the mappings of every new process that has no journals of its own are looked at first. */
#include "measure/record/retire.h"

#include "core/base/maps.h"
#include "core/base/process.h"
#include "core/base/strings.h"
#include "runtime/journal/journal.h"
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>

typedef struct listed_journal {
    const char *file;
    uint64_t pid, place, inode;
    bool leaves;
} listed_journal;

typedef struct journal_owner {
    unsigned kinds; /* a bit for each kind of journal that it has */
    bool stays;
} journal_owner;

typedef struct folder_sweep {
    tl_retirement *retirement;
    tl_journal_set *ended;
    tl_arena arena; /* takes the place of the retirement's in the end */
    tl_index by_pid, by_place, outsiders, remaining;
    TL_LIST(journal_owner) owners;
    TL_LIST(listed_journal) journals;
    unsigned kinds;
} folder_sweep;

static uint64_t place_key(uint64_t inode, uint64_t place)
{
    return tl_mix(tl_mix(0, inode), place);
}

static listed_journal *journal_at(const folder_sweep *sweep, uint64_t inode, uint64_t place)
{
    return TL_LOOKUP(&sweep->by_place, &sweep->journals, "", place_key(inode, place));
}

static journal_owner *owner_of(const folder_sweep *sweep, uint64_t pid)
{
    return TL_LOOKUP(&sweep->by_pid, &sweep->owners, "", pid);
}

static void list_journal(const tl_journal_place *place, void *context)
{
    folder_sweep *sweep = context;
    uint64_t pid = place->head->pid;
    journal_owner *owner = TL_INDEXED(&sweep->by_pid, &sweep->owners, "", pid);
    listed_journal *journal =
        TL_INDEXED(&sweep->by_place, &sweep->journals, "", place_key(place->inode, place->number));
    if (!owner || !journal)
        return;
    owner->stays |= pid == sweep->retirement->census->root || !tl_recorded_pid_is_gone(pid);
    owner->kinds |= 1U << place->head->kind % 8;
    sweep->kinds |= owner->kinds;
    *journal = (listed_journal){tl_arena_copy(&sweep->arena, place->file), pid, place->number,
                                place->inode, false};
}

static void keep(const folder_sweep *sweep, const listed_journal *journal)
{
    journal_owner *owner = journal ? owner_of(sweep, journal->pid) : NULL;
    if (owner)
        owner->stays = true;
}

/* Returns whether the process maps any journal. A path and a device may both look different from
 * inside a container, so only the file's name is compared. */
static bool keep_mapped(const folder_sweep *sweep, pid_t pid)
{
    bool maps_any = false;
    tl_arena arena = {0};
    tl_mapped_ranges ranges = tl_maps_read(&arena, pid);
    TL_EACH(range, &ranges) {
        const char *name = tl_base_name(range->path);
        if (!strstr(name, TL_JOURNAL_EXTENSION))
            continue;
        maps_any = true;
        TL_EACH(journal, &sweep->journals)
            if (journal->place == range->offset / TL_LARGEST_JOURNAL &&
                strcmp(journal->file, name) == 0)
                keep(sweep, journal);
    }
    tl_arena_free(&arena);
    return maps_any;
}

static void examine_process(pid_t pid, void *context)
{
    folder_sweep *sweep = context;
    const journal_owner *owner = owner_of(sweep, (uint64_t)pid);
    if (owner && owner->kinds == sweep->kinds && !sweep->retirement->census->has_namespaces)
        return;
    /* It can come to map a journal only by starting a program, which makes a file of its own. */
    if (tl_index_find(&sweep->retirement->outsiders, "", (uint64_t)pid) >= 0 ||
        !keep_mapped(sweep, pid))
        tl_index_of(&sweep->outsiders, "", (uint64_t)pid);
}

/* The kernel grants a write lease only if nothing else has the file open or mapped. An open would
 * break the lease with a signal, so it is one that is ignored. */
static bool is_unused(const folder_sweep *sweep, const char *file)
{
    int fd = tl_recorded_file_open(sweep->retirement->folder, file, O_RDONLY);
    if (fd < 0)
        return false;
    bool unused = (fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_WRLCK) == 0) ||
                  (errno != EAGAIN && !sweep->retirement->census->has_namespaces);
    close(fd);
    return unused;
}

/* A file's first journal says which of its places are vacant, so it is the last to go. A process's
 * journals all go together, so keeping one may keep others. */
static void keep_files_in_use(folder_sweep *sweep)
{
    TL_EACH(journal, &sweep->journals)
        if (!journal->place && !owner_of(sweep, journal->pid)->stays &&
            !is_unused(sweep, journal->file))
            keep(sweep, journal);
    for (bool kept_more = true; kept_more;) {
        kept_more = false;
        TL_EACH(journal, &sweep->journals) {
            const listed_journal *first = journal_at(sweep, journal->inode, 0);
            journal->leaves = !owner_of(sweep, journal->pid)->stays;
            if (!journal->leaves && first && !owner_of(sweep, first->pid)->stays) {
                keep(sweep, first);
                kept_more = true;
            }
        }
    }
}

/* The first pages stay in the file, as zeros, which spares the next child the cost of making them.
 */
static void vacate(const tl_journal_place *place)
{
    static const char zeros[TL_FIRST_VIEW];
    off_t start = (off_t)(place->number * TL_LARGEST_JOURNAL);
    size_t kept = TL_MIN(place->size, sizeof zeros);
    if (place->size > kept)
        (void)!fallocate(place->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start + (off_t)kept,
                         (off_t)(TL_LARGEST_JOURNAL - kept));
    bool is_empty = pwrite(place->fd, zeros, kept, start) == (ssize_t)kept &&
                    (place->size == kept ||
                     lseek(place->fd, start + (off_t)kept, SEEK_HOLE) == start + (off_t)kept);
    tl_journal_place first = {.fd = place->fd, .size = sizeof *first.head};
    tl_journal_head *head =
        is_empty && place->number < TL_MOST_PLACES ? tl_journal_map(&first) : NULL;
    if (head) {
        head->vacant[place->number / 64] |= tl_place_bit(place->number);
        munmap(head, first.size);
    }
}

static void give_back(char *journal, tl_process_entry *process, uint32_t offset)
{
    tl_entry *entry = (void *)(journal + offset);
    size_t units = entry->size / TL_ENTRY_ALIGNMENT;
    entry->kind = TL_ENTRY_SPENT;
    if (!units || units > TL_SPENT_SIZES)
        return;
    _Atomic uint64_t *spent = &process->spent[units - 1];
    uint64_t top = *spent;
    do
        entry->next = (uint32_t)top;
    while (!atomic_compare_exchange_weak(spent, &top, tl_spent_top(top, offset)));
}

static uint32_t offset_in(tl_journal_view journal, const void *entry)
{
    return (uint32_t)((const char *)entry - (const char *)journal.head);
}

/* Notes are read from a copy, and given back in the journal itself. A start is written to again if
 * it fails, so it is left until that is settled. */
static void take_notes(folder_sweep *sweep, const tl_journal_place *place)
{
    tl_arena scratch = {0};
    tl_census *census = sweep->retirement->census;
    tl_journal_copy copy = tl_journal_copy_of(&scratch, place);
    char *own = copy.process ? (char *)tl_journal_map(place) : NULL;
    if (own) {
        tl_journal_view journal = tl_copy_view(copy.head);
        tl_process_entry *process = (void *)(own + offset_in(journal, copy.process));
        census->has_namespaces |= copy.process->parent_unseen != 0;
        TL_EACH_ENTRY(tl_start_entry, start, journal, TL_ENTRY_START)
            if (start->failed ||
                (start->pid && !census->has_namespaces && tl_recorded_pid_is_gone(start->pid))) {
                tl_census_add_start(census, start);
                give_back(own, process, offset_in(journal, start));
            }
        TL_EACH_ENTRY(tl_end_entry, end, journal, TL_ENTRY_END) {
            tl_census_add_end(census, end, place->head->pid);
            give_back(own, process, offset_in(journal, end));
        }
        munmap(own, place->size);
    }
    tl_arena_free(&scratch);
}

static void sweep_journal(const tl_journal_place *place, void *context)
{
    folder_sweep *sweep = context;
    const listed_journal *journal = journal_at(sweep, place->inode, place->number);
    if (!journal || !journal->leaves) {
        tl_index_of(&sweep->remaining, "", place->head->pid);
        if (place->head->kind == TL_JOURNAL_PROCESS)
            take_notes(sweep, place);
        return;
    }
    tl_journal_set_add(sweep->ended, place);
    if (place->number)
        vacate(place);
    else
        sweep->ended->losses.unreadable += place->head->lost_children;
}

static void note_outsider(pid_t pid, void *outsiders)
{
    tl_index_of(outsiders, "", (uint64_t)pid);
}

bool tl_retirement_start(tl_retirement *retirement)
{
    retirement->outsiders.arena = &retirement->arena;
    return tl_process_each(note_outsider, &retirement->outsiders);
}

void tl_retirement_sweep(tl_retirement *retirement, tl_journal_set *ended)
{
    folder_sweep sweep = {.retirement = retirement, .ended = ended};
    sweep.by_pid = sweep.by_place = sweep.outsiders = sweep.remaining =
        (tl_index){.arena = &sweep.arena};
    tl_journals_each(retirement->folder, O_RDONLY, list_journal, &sweep);
    bool any_gone = false;
    TL_EACH(owner, &sweep.owners)
        any_gone |= !owner->stays;
    if (any_gone && !sweep.arena.failed && tl_process_each(examine_process, &sweep))
        keep_files_in_use(&sweep);
    else
        TL_EACH(key, &retirement->outsiders.keys)
            tl_index_of(&sweep.outsiders, "", key->number);
    tl_journals_each(retirement->folder, O_RDWR, sweep_journal, &sweep);
    TL_EACH(journal, &sweep.journals)
        if (journal->leaves && !journal->place)
            unlink(tl_arena_format(&sweep.arena, "%s/%s", retirement->folder, journal->file));
    tl_arena_free(&retirement->arena);
    retirement->arena = sweep.arena;
    retirement->outsiders = sweep.outsiders;
    retirement->remaining = sweep.remaining;
}
