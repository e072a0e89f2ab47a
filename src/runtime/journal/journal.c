#include "runtime/journal/journal.h"

#include "core/base/memory.h"
#include "core/base/monotonic.h"
#include "core/base/self.h"
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_NAME = 1023, FEW_BUCKETS = 512, FEW_RULES = 256 };

_Static_assert(TL_LARGEST_JOURNAL == 1 << (64 - TL_ADDRESS_BITS), "a frame holds an offset");

static size_t aligned(size_t size)
{
    return (size + TL_ENTRY_ALIGNMENT - 1) / TL_ENTRY_ALIGNMENT * TL_ENTRY_ALIGNMENT;
}

/* Whether `view`, which may be NULL, is shorter than view number `than`. */
static bool is_shorter(const tl_pages *pages, const void *view, int than)
{
    for (int n = than; n < TL_VIEWS; n++)
        if (pages->views[n] == view)
            return !view;
    return true;
}

/* Makes `head` a view that has the first `size` bytes. Other threads may be doing the same. */
static bool reach(tl_journal *journal, size_t size)
{
    int n = tl_pages_reach(&journal->pages, size);
    if (n < 0)
        return false;
    tl_journal_head *head = journal->head, *longer = (void *)journal->pages.views[n];
    while (is_shorter(&journal->pages, head, n) &&
           !atomic_compare_exchange_weak(&journal->head, &head, longer))
        continue;
    size_t known = journal->size, now = tl_pages_view_size(n);
    while (known < now && !atomic_compare_exchange_weak(&journal->size, &known, now))
        continue;
    return true;
}

static bool write_head(tl_journal *journal, uint64_t kind, uint64_t rate, bool forked)
{
    if (!reach(journal, sizeof(tl_journal_head)))
        return false;
    tl_journal_head *head = journal->head;
    journal->bucket_mask = (forked ? FEW_BUCKETS : TL_JOURNAL_BUCKETS) - 1;
    journal->rule_mask = (forked ? FEW_RULES : TL_CACHED_RULES) - 1;
    journal->few_buckets_left = forked ? FEW_BUCKETS : 0;
    journal->few_rules_left = forked ? 2 * FEW_RULES : 0;
    head->kind = journal->kind = kind;
    head->pid = (uint64_t)getpid();
    head->started = tl_monotonic_ns();
    head->forked = forked;
    head->rate = journal->rate = rate;
    head->used = aligned(sizeof *head);
    head->magic = TL_JOURNAL_MAGIC;
    return true;
}

/* The page is kept for good, since forked children share it. */
static const char *find_program(void)
{
    TL_KEEP_ERRNO;
    char *path = tl_map(PATH_MAX);
    if (path && tl_self_path(path, PATH_MAX))
        return path;
    tl_unmap(path, PATH_MAX);
    return NULL;
}

tl_journal *tl_journal_open(const char *folder, tl_journal_kind kind, uint64_t rate)
{
    tl_journal *journal = tl_map(sizeof *journal);
    if (journal && tl_pages_open(&journal->pages, folder) &&
        write_head(journal, kind, rate, false)) {
        journal->program = folder ? find_program() : NULL;
        return journal;
    }
    tl_journal_close(journal);
    return NULL;
}

/* Place 0 is never taken, since the list of vacant places is kept there. */
static uint64_t take_place(tl_journal_head *first)
{
    for (size_t word = 0; word < TL_COUNT(first->vacant) && word * 64 <= first->children; word++) {
        for (uint64_t vacant; (vacant = first->vacant[word]);) {
            uint64_t place = word * 64 + (uint64_t)__builtin_ctzll(vacant);
            if (atomic_fetch_and(&first->vacant[word], ~tl_place_bit(place)) &
                    tl_place_bit(place) &&
                place)
                return place;
        }
    }
    return ++first->children;
}

tl_journal *tl_journal_fork(tl_journal *inherited)
{
    if (!inherited)
        return NULL;
    tl_journal_head *first = (void *)inherited->pages.file;
    uint64_t number = first ? ++first->forks : 0, place = first ? take_place(first) : 0;
    tl_journal *journal = tl_map(sizeof *journal);
    if (!journal || !tl_pages_inherit(&journal->pages, &inherited->pages, place) ||
        !write_head(journal, inherited->kind, inherited->rate, true)) {
        if (first)
            first->lost_children++;
        tl_journal_close(journal);
        journal = NULL;
    }
    /* If a signal handler forked, the code beneath it may still be using the parent's journal. So
     * that stays mapped until the next fork. */
    tl_journal_close(inherited->parents);
    inherited->parents = NULL;
    if (journal) {
        journal->parents = inherited;
        journal->fork_number = number;
        journal->program = inherited->program;
    }
    return journal;
}

void tl_journal_close(tl_journal *journal)
{
    while (journal) {
        tl_journal *parents = journal->parents;
        tl_pages_close(&journal->pages);
        tl_unmap(journal, sizeof *journal);
        journal = parents;
    }
}

void tl_journal_give_up(tl_journal *journal, const char *why)
{
    memcpy(journal->head->missing, why, strnlen(why, sizeof journal->head->missing - 1));
}

void *tl_journal_add(tl_journal *journal, size_t size)
{
    size = aligned(size);
    uint64_t at = journal->head->used;
    do {
        if (!reach(journal, at + size))
            return NULL;
    } while (!atomic_compare_exchange_weak(&journal->head->used, &at, at + size));
    tl_entry *entry = tl_journal_at(journal, (uint32_t)at);
    __atomic_store_n(&entry->size, (uint32_t)size, __ATOMIC_RELAXED); /* a report may be reading */
    return entry;
}

/* Each bucket starts with the chain that its hashes had before. An entry that another thread
 * publishes meanwhile may not be found again, and then gets a twin. */
TL_NOINLINE static void use_all_buckets(tl_journal *journal)
{
    for (size_t i = FEW_BUCKETS; i < TL_JOURNAL_BUCKETS; i++)
        atomic_store_explicit(&journal->buckets[i], journal->buckets[i % FEW_BUCKETS],
                              memory_order_relaxed);
    journal->bucket_mask = TL_JOURNAL_BUCKETS - 1;
}

void tl_journal_publish(tl_journal *journal, tl_entry *entry, tl_entry_kind kind, uint32_t hash)
{
    _Atomic uint32_t *bucket = &journal->buckets[hash & journal->bucket_mask];
    entry->hash = hash;
    entry->kind = kind;
    uint32_t first = *bucket;
    do
        entry->next = first;
    while (!atomic_compare_exchange_weak(bucket, &first, tl_journal_offset(journal, entry)));
    if (journal->few_buckets_left > 0 && --journal->few_buckets_left == 0)
        use_all_buckets(journal);
}

void *tl_journal_find(tl_journal *journal, tl_entry_kind kind, uint32_t hash, const void *previous)
{
    uint32_t at = previous ? ((const tl_entry *)previous)->next : tl_journal_first(journal, hash);
    for (tl_entry *entry; at; at = entry->next) {
        entry = tl_journal_at(journal, at);
        if (entry->kind == kind && entry->hash == hash)
            return entry;
    }
    return NULL;
}

/* ThreadSanitizer sees strncmp and memcpy but not our atomics, and would report them as races. */
static bool has_text(const tl_name_entry *name, const char *text, size_t length)
{
    size_t same = 0;
    while (same < length && name->text[same] == text[same])
        same++;
    return same == length && !name->text[length];
}

uint32_t tl_journal_name(tl_journal *journal, const char *text)
{
    if (!text)
        return 0;
    size_t length = 0;
    uint32_t hash = 0;
    for (; length < LONGEST_NAME && text[length]; length++)
        hash = hash * 31 + (unsigned char)text[length];
    tl_name_entry *name = NULL;
    while ((name = tl_journal_find(journal, TL_ENTRY_NAME, hash, name)))
        if (has_text(name, text, length))
            return tl_journal_offset(journal, name);
    if (!(name = tl_journal_add(journal, sizeof *name + length + 1)))
        return 0;
    for (size_t i = 0; i < length; i++)
        ((volatile char *)name->text)[i] = text[i];
    tl_journal_publish(journal, &name->entry, TL_ENTRY_NAME, hash);
    return tl_journal_offset(journal, name);
}
