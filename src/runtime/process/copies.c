#include "runtime/process/copies.h"

#include "runtime/meter/catalog.h"

const char tl_this_copy = 0;

void tl_owner_share_metrics(const tl_span_runtime *owner)
{
    static _Atomic size_t shared;
    const tl_entry *entry;
    for (size_t i = shared; (entry = tl_defined_at(i)); shared = ++i) {
        if (entry->read)
            owner->define(entry->name, entry->unit, entry->read, entry->ctx);
        else
            owner->define_ratio(entry->name, entry->numerator, entry->denominator);
    }
}
