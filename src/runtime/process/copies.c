#include "runtime/process/copies.h"

#include "core/base/platform.h"
#include "runtime/meter/catalog.h"

const char tl_this_copy = 0;

#if TL_ON_DARWIN
/* There every copy pins itself as it loads. */
bool tl_copy_can_be_unloaded(void)
{
    return false;
}
#else
#include <link.h>

enum { NOT_KNOWN, IN_PROGRAM, IN_LIBRARY };

/* The loader lists the program first, and any answer but 0 ends its walk. */
static int look_in_program(struct dl_phdr_info *program, TL_UNUSED size_t size,
                           TL_UNUSED void *unused)
{
    uintptr_t offset = (uintptr_t)&tl_this_copy - program->dlpi_addr;
    for (unsigned i = 0; i < program->dlpi_phnum; i++)
        if (offset - program->dlpi_phdr[i].p_vaddr < program->dlpi_phdr[i].p_memsz)
            return IN_PROGRAM;
    return IN_LIBRARY;
}

bool tl_copy_can_be_unloaded(void)
{
    static _Atomic int place;
    if (place == NOT_KNOWN)
        place = dl_iterate_phdr(look_in_program, NULL);
    const tl_span_runtime *shared = &tl_span_runtime_1;
    return place == IN_LIBRARY && !(shared && shared->identity == &tl_this_copy);
}
#endif

void tl_owner_share_metrics(const tl_span_runtime *owner)
{
    static _Atomic size_t shared;
    static _Atomic uint64_t described; /* a bit for each definition */
    const tl_definition *definition;
    for (size_t i = shared; (definition = tl_defined_at(i)); shared = ++i) {
        if (definition->read)
            owner->define(definition->name, definition->unit, definition->read, definition->ctx);
        else
            owner->define_ratio(definition->name, definition->numerator, definition->denominator);
    }
    for (size_t i = 0; i < shared && &tl_span_runtime_2; i++) {
        uint64_t bit = i < 64 ? UINT64_C(1) << i : 0;
        const tally_metric_traits *traits = described & bit ? NULL : tl_described_at(i);
        if (traits) {
            tl_span_runtime_2.describe(tl_defined_at(i)->name, traits);
            described |= bit;
        }
    }
}
