#include "runtime/process/copies.h"

#include "runtime/meter/catalog.h"

const char tl_this_copy = 0;

void tl_owner_share_metrics(const tl_span_runtime *owner)
{
    static _Atomic size_t shared;
    static _Atomic uint64_t described; /* a bit for each definition */
    const tl_definition *entry;
    for (size_t i = shared; (entry = tl_defined_at(i)); shared = ++i) {
        if (entry->read)
            owner->define(entry->name, entry->unit, entry->read, entry->ctx);
        else
            owner->define_ratio(entry->name, entry->numerator, entry->denominator);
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
