#include "runtime/journal/reader.h"

#include "core/base/compiler.h"
#include <string.h>

const void *tl_entry_at(tl_journal_view journal, uint64_t offset, tl_entry_kind kind, size_t size)
{
    if (offset < sizeof *journal.head || offset % TL_ENTRY_ALIGNMENT || offset > journal.size ||
        size > journal.size - offset)
        return NULL;
    const tl_entry *entry = (const void *)((const char *)journal.head + offset);
    bool fits = entry->kind == kind && entry->size >= size && entry->size <= journal.size - offset;
    return fits ? entry : NULL;
}

/* An entry whose size was never written is all zeros, so it is crossed one unit at a time. */
static uint64_t step_over(tl_journal_view journal, uint64_t offset)
{
    const tl_entry *entry = (const void *)((const char *)journal.head + offset);
    uint32_t size = __atomic_load_n(&entry->size, __ATOMIC_RELAXED);
    return offset + TL_MAX(size / TL_ENTRY_ALIGNMENT, 1) * (uint64_t)TL_ENTRY_ALIGNMENT;
}

const void *tl_entry_after(tl_journal_view journal, const void *previous, tl_entry_kind kind,
                           size_t size)
{
    uint64_t at = (sizeof *journal.head + TL_ENTRY_ALIGNMENT - 1) & -(uint64_t)TL_ENTRY_ALIGNMENT;
    if (previous)
        at = step_over(journal, (uint64_t)((const char *)previous - (const char *)journal.head));
    for (; at + sizeof(tl_entry) <= journal.size; at = step_over(journal, at)) {
        const void *entry = tl_entry_at(journal, at, kind, size);
        if (entry)
            return entry;
    }
    return NULL;
}

const char *tl_entry_text(const tl_entry *entry, const char *text)
{
    return memchr(text, 0, (size_t)((const char *)entry + entry->size - text)) ? text : NULL;
}

const char *tl_entry_name(tl_journal_view journal, uint64_t offset)
{
    const tl_name_entry *name = tl_entry_at(journal, offset, TL_ENTRY_NAME, sizeof *name);
    return name ? tl_entry_text(&name->entry, name->text) : NULL;
}

const tl_module_entry *tl_frame_module(tl_journal_view journal, uint64_t frame)
{
    const tl_module_entry *module =
        tl_entry_at(journal, frame >> TL_ADDRESS_BITS, TL_ENTRY_MODULE, sizeof *module);
    return module && tl_entry_text(&module->entry, module->path) ? module : NULL;
}
