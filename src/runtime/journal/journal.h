/* Writes a journal. Nothing here locks or calls malloc, and all but opening and closing is safe in
 * a signal handler. Two threads may add the same entry at once; the reader adds such twins up. */
#ifndef TL_RUNTIME_JOURNAL_JOURNAL_H
#define TL_RUNTIME_JOURNAL_JOURNAL_H

#include "runtime/journal/pages.h"
#include "runtime/journal/reader.h"
#include "runtime/stacks/unwind.h"

enum { TL_JOURNAL_BUCKETS = 1 << 16, TL_CACHED_RULES = 1 << 14, TL_KEPT_MODULES = 16 };

typedef struct tl_placed_module {
    tl_object object;
    uint64_t base; /* added to an address, this gives a frame */
} tl_placed_module;

typedef struct tl_cached_rule {
    _Atomic uint64_t check, rule; /* check is the frame xor the rule, which shows a torn pair */
} tl_cached_rule;

typedef struct tl_journal {
    /* The largest view so far, and its size. `head` is raised first, so read `size` first. */
    tl_journal_head *_Atomic head;
    _Atomic size_t size;
    tl_pages pages;
    uint64_t kind, rate;  /* as in the head, which a forked child would fault in to read */
    uint64_t fork_number; /* among the children that have had a place in its file; or 0 */
    /* The program's path, or NULL. Asking the kernel is slow in a new process, and may be
     * forbidden. */
    const char *program;
    struct tl_journal *parents; /* in a forked child */
    /* A page that is touched costs a forked child more than all else that we do in it. So there,
     * only the start of each table is used, until this many more have been put in it. */
    _Atomic uint32_t bucket_mask, rule_mask;
    atomic_int few_buckets_left, few_rules_left;
    /* The first permanent modules met, which spares asking the loader. */
    atomic_uint claimed;
    struct {
        _Atomic uintptr_t size; /* 0 until the module has been written */
        tl_placed_module module;
    } kept[TL_KEPT_MODULES];
    _Atomic uint32_t buckets[TL_JOURNAL_BUCKETS];
    tl_cached_rule rules[TL_CACHED_RULES];
} tl_journal;

/* A new file in `folder`, which is not copied; or with NULL, private memory. NULL on failure.
 * Keeps errno. */
tl_journal *tl_journal_open(const char *folder, tl_journal_kind kind, uint64_t rate);

/* For a forked child: closes the parent's journal, and returns an empty one like it, or NULL. It
 * needs no descriptor, so it works after chroot, a change of user or a seccomp filter. */
tl_journal *tl_journal_fork(tl_journal *inherited);

void tl_journal_close(tl_journal *journal);

/* Marks its figures as missing, with the reason and the remedy. */
void tl_journal_give_up(tl_journal *journal, const char *why);

/* Zeroed room, or NULL. The reader ignores it until it is published. Its address stays valid as the
 * journal grows, but tl_journal_at may later give another for it, so compare entries by offset. */
void *tl_journal_add(tl_journal *journal, size_t size);
void tl_journal_publish(tl_journal *journal, tl_entry *entry, tl_entry_kind kind, uint32_t hash);

/* The offset of the entry for this text; 0 for NULL, or if there is no room. */
uint32_t tl_journal_name(tl_journal *journal, const char *text);

/* The offset of the entry for this build of a module, or 0. It opens no file. */
uint32_t tl_journal_module(tl_journal *journal, const tl_object *object);

/* For reading a journal that is still being written. */
static inline tl_journal_view tl_journal_view_of(const tl_journal *journal)
{
    size_t mapped = journal->size; /* before the head, which may grow meanwhile */
    const tl_journal_head *head = journal->head;
    uint64_t used = head->used;
    return (tl_journal_view){head, TL_MIN(mapped, used)};
}

static inline void *tl_journal_at(const tl_journal *journal, uint32_t offset)
{
    return (char *)journal->head + offset;
}

static inline uint32_t tl_journal_offset(const tl_journal *journal, const void *entry)
{
    return (uint32_t)tl_pages_offset(&journal->pages, entry);
}

/* The first entry that may have this hash, or 0; `next` leads to the others. */
static inline uint32_t tl_journal_first(tl_journal *journal, uint32_t hash)
{
    /* These pair with the stores in tl_journal_publish. */
    uint32_t mask = atomic_load_explicit(&journal->bucket_mask, memory_order_acquire);
    return atomic_load_explicit(&journal->buckets[hash & mask], memory_order_acquire);
}

/* The place in the cache of unwinding rules for this hash. */
static inline tl_cached_rule *tl_journal_rule(tl_journal *journal, uint64_t hash)
{
    return &journal->rules[hash & atomic_load_explicit(&journal->rule_mask, memory_order_relaxed)];
}

/* Call it for each rule that is put there. */
static inline void tl_journal_count_rule(tl_journal *journal)
{
    if (journal->few_rules_left > 0 && --journal->few_rules_left <= 0)
        journal->rule_mask = TL_CACHED_RULES - 1;
}

/* The next entry of this kind and hash after `previous`, or the first if that is NULL. */
void *tl_journal_find(tl_journal *journal, tl_entry_kind kind, uint32_t hash, const void *previous);

static inline uint64_t tl_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

#endif
