/* Keeps the journal's footprint, from which stacks/audit.c checks the heap's figures. */
#include "core/base/format.h"
#include "runtime/heap/trace.h"
#include <link.h>
#include <string.h>

/* It is kept here too, since tracing may start later. The first detour is the one reported. */
static char detour[sizeof((tl_footprint){0}.detour)];
static atomic_bool has_detour;

static void copy_detour(void)
{
    if (tl_tracing())
        memcpy(tl_trace.journal->head->footprint.detour, detour, sizeof detour);
}

void tl_trace_note_detour(const char *format, ...)
{
    TL_KEEP_ERRNO;
    if (atomic_exchange(&has_detour, true))
        return;
    va_list arguments;
    va_start(arguments, format);
    tl_vformat(detour, sizeof detour, format, arguments);
    va_end(arguments);
    copy_detour();
}

static int add_segments(struct dl_phdr_info *object, TL_UNUSED size_t size, void *ctx)
{
    tl_footprint *sum = ctx;
    for (const ElfW(Phdr) *s = object->dlpi_phdr; s < object->dlpi_phdr + object->dlpi_phnum; s++) {
        if (s->p_type == PT_LOAD) {
            sum->code += s->p_filesz;
            sum->static_data += s->p_memsz - s->p_filesz;
        }
    }
    return 0;
}

void tl_trace_measure_code(void)
{
    if (!tl_tracing())
        return;
    tl_footprint now = {0}, *most = &tl_trace.journal->head->footprint;
    dl_iterate_phdr(add_segments, &now);
    most->code = TL_MAX(most->code, now.code);
    most->static_data = TL_MAX(most->static_data, now.static_data);
    copy_detour();
}

tl_footprint tl_trace_footprint_for_child(const tl_journal_head *parent)
{
    const tl_footprint *own = &parent->footprint;
    return (tl_footprint){
        .code = own->code,
        .static_data = own->static_data,
        .inherited = own->inherited + (uint64_t)own->blocks_peak + own->files_peak,
        .inherited_mapped = own->inherited_mapped + (uint64_t)parent->mapped.peak};
}
