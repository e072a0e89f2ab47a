/* Hooks on mmap and its relatives. An anonymous mapping gets a site once it can be written, and
 * keeps it until it is unmapped. Mapped files are only added up, to explain resident memory. */
#include "runtime/heap/costs.h"
#include "runtime/heap/imports.h"
#include "runtime/heap/ranges.h"
#include "runtime/heap/trace.h"
#include <sys/mman.h>
#include <unistd.h>

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

enum { MMAP, MMAP64, MUNMAP, MREMAP, MPROTECT, SBRK, BRK };

#define NEXT(type, which) ((__typeof__(type) *)tl_mapping_hooks[which].next)

/* A benchmark's sites are those of malloc alone. */
static bool is_followed(void)
{
    return tl_tracing() && !tl_trace.weighed;
}

static uintptr_t end_of(const void *start, size_t length)
{
    size_t spare = (size_t)getpagesize() - 1;
    return (uintptr_t)start + ((length + spare) & ~spare);
}

/* These three need the tracer's lock. */

static void account(const tl_mapping *mapping, bool is_added)
{
    tl_journal *journal = tl_trace.journal;
    tl_footprint *footprint = &journal->head->footprint;
    size_t size = mapping->end - mapping->start;
    if (mapping->kind == TL_MAPPING_FILE) {
        footprint->files += is_added ? size : -size;
        footprint->files_peak = TL_MAX(footprint->files_peak, footprint->files);
    } else if (mapping->stack && is_added) {
        tl_costs_born(journal->head, tl_journal_at(journal, mapping->stack), size, 1);
    } else if (mapping->stack) {
        tl_costs_died(journal->head, tl_journal_at(journal, mapping->stack), size, 1, false);
    }
}

static void add(tl_mapping mapping)
{
    if (mapping.start >= mapping.end)
        return;
    if (tl_ranges_add(&mapping))
        account(&mapping, true);
    else
        tl_trace.journal->head->lost++;
}

/* What is left of a mapping on either side keeps its site. */
static void cut_out(uintptr_t start, uintptr_t end)
{
    for (tl_mapping old; tl_ranges_find(start, end, &old);) {
        tl_ranges_remove(old.start);
        account(&old, false);
        add((tl_mapping){old.start, start, old.kind, old.stack});
        add((tl_mapping){end, old.end, old.kind, old.stack});
    }
}

static void note_unmapped(uintptr_t start, uintptr_t end)
{
    if (!tl_trace_lock())
        return;
    cut_out(start, end);
    tl_trace_unlock();
}

/* The offset of the caller's stack, or 0 if the call is ours or there is no room. */
TL_HOOK_CODE static uint32_t take_site(void)
{
    tl_journal *journal = tl_trace.journal;
    tl_footprint *footprint = &journal->head->footprint;
    if (!tl_heap_record()->tid)
        return 0;
    uint32_t none = 0;
    if (!footprint->mapping_pool)
        __atomic_compare_exchange_n(&footprint->mapping_pool, &none,
                                    tl_journal_name(journal, TL_MAPPING_POOL), false,
                                    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    tl_stack_entry *stack =
        footprint->mapping_pool ? tl_trace_capture(footprint->mapping_pool) : NULL;
    return stack ? tl_journal_offset(journal, stack) : 0;
}

/* Needs the tracer's lock. A new mapping replaces whatever was at its addresses. */
static void replace(tl_mapping mapping)
{
    cut_out(mapping.start, mapping.end);
    if (mapping.stack)
        tl_costs_count(tl_journal_at(tl_trace.journal, mapping.stack), mapping.end - mapping.start,
                       1);
    add(mapping);
}

TL_HOOK_CODE static void note_mapped(uintptr_t start, uintptr_t end, tl_mapping_kind kind)
{
    uint32_t stack = kind == TL_MAPPING_ANONYMOUS ? take_site() : 0;
    if (!tl_trace_lock())
        return;
    replace((tl_mapping){start, end, kind, stack});
    tl_trace_unlock();
}

TL_HOOK_CODE static void *note_mmap(void *pages, size_t length, int protection, int flags)
{
    tl_mapping_kind kind = protection & PROT_WRITE ? TL_MAPPING_ANONYMOUS : TL_MAPPING_RESERVED;
    if (pages != MAP_FAILED && is_followed())
        note_mapped((uintptr_t)pages, end_of(pages, length),
                    flags & MAP_ANONYMOUS ? kind : TL_MAPPING_FILE);
    return pages;
}

TL_HOOK_CODE static void *hook_mmap(void *at, size_t length, int protection, int flags, int fd,
                                    off_t offset)
{
    void *pages = NEXT(mmap, MMAP)(at, length, protection, flags, fd, offset);
    return note_mmap(pages, length, protection, flags);
}

TL_HOOK_CODE static void *hook_mmap64(void *at, size_t length, int protection, int flags, int fd,
                                      off_t offset)
{
    void *pages = NEXT(mmap, MMAP64)(at, length, protection, flags, fd, offset);
    return note_mmap(pages, length, protection, flags);
}

/* It is noted first, since another thread may be given the addresses as soon as they are free. */
static int hook_munmap(void *pages, size_t length)
{
    if (is_followed() && (uintptr_t)pages % (uintptr_t)getpagesize() == 0)
        note_unmapped((uintptr_t)pages, end_of(pages, length));
    return NEXT(munmap, MUNMAP)(pages, length);
}

/* As with realloc, the whole mapping passes to the caller's site. The lock is held across the call,
 * since only its result says whether the old addresses are free. */
TL_HOOK_CODE static void *hook_mremap(void *pages, size_t old_length, size_t length, int flags,
                                      void *at)
{
    bool is_locked = is_followed() && tl_trace_lock();
    void *moved = NEXT(mremap, MREMAP)(pages, old_length, length, flags, at);
    if (!is_locked)
        return moved;
    tl_mapping old;
    bool is_known = moved != MAP_FAILED && tl_ranges_find((uintptr_t)pages, end_of(pages, 1), &old);
    if (is_known && !(flags & MREMAP_DONTUNMAP))
        cut_out((uintptr_t)pages, end_of(pages, old_length));
    tl_trace_unlock();
    if (is_known)
        note_mapped((uintptr_t)moved, end_of(moved, length), old.kind);
    return moved;
}

/* Finds the first part of these addresses that is reserved. */
static bool find_reserved(uintptr_t start, uintptr_t end, tl_mapping *part)
{
    if (!tl_trace_lock())
        return false;
    bool found;
    while ((found = tl_ranges_find(start, end, part)) && part->kind != TL_MAPPING_RESERVED)
        start = part->end;
    tl_trace_unlock();
    if (found)
        *part = (tl_mapping){.start = TL_MAX(part->start, start), .end = TL_MIN(part->end, end)};
    return found;
}

/* Garbage collectors reserve address space, and make it writable as they need it. */
TL_HOOK_CODE static int hook_mprotect(void *pages, size_t length, int protection)
{
    int status = NEXT(mprotect, MPROTECT)(pages, length, protection);
    if (status || !(protection & PROT_WRITE) || !is_followed())
        return status;
    tl_mapping part = {.end = (uintptr_t)pages};
    while (find_reserved(part.end, end_of(pages, length), &part))
        note_mapped(part.start, part.end, TL_MAPPING_ANONYMOUS);
    return 0;
}

TL_HOOK_CODE static void note_break(uintptr_t old, uintptr_t now)
{
    if (now > old)
        note_mapped(old, now, TL_MAPPING_ANONYMOUS);
    else if (now < old)
        note_unmapped(now, old);
}

TL_HOOK_CODE static void *hook_sbrk(intptr_t change)
{
    void *old = NEXT(sbrk, SBRK)(change);
    if (old != (void *)-1 && is_followed())
        note_break((uintptr_t)old, (uintptr_t)old + (uintptr_t)change);
    return old;
}

TL_HOOK_CODE static int hook_brk(void *end)
{
    void *old = sbrk(0);
    int status = NEXT(brk, BRK)(end);
    if (!status && is_followed())
        note_break((uintptr_t)old, (uintptr_t)sbrk(0));
    return status;
}

tl_import_hook tl_mapping_hooks[] = {
    [MMAP] = {"mmap", (void *)hook_mmap, NULL},
    [MMAP64] = {"mmap64", (void *)hook_mmap64, NULL},
    [MUNMAP] = {"munmap", (void *)hook_munmap, NULL},
    [MREMAP] = {"mremap", (void *)hook_mremap, NULL},
    [MPROTECT] = {"mprotect", (void *)hook_mprotect, NULL},
    [SBRK] = {"sbrk", (void *)hook_sbrk, NULL},
    [BRK] = {"brk", (void *)hook_brk, NULL},
    {NULL, NULL, NULL},
};
