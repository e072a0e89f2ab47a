#include "runtime/stacks/audit.h"

#include "core/view/units.h"
#include <string.h>

/* Allocators round sizes up and keep freed blocks, and threads have stacks. So a gap is worth a
 * warning only if it is both this large and this share of resident memory. */
#define LEAST_GAP (32.0 * (1 << 20))
#define LEAST_SHARE (1.0 / 3)

#define WARN(...) TL_APPEND_FORMAT(arena, warnings, __VA_ARGS__)

void tl_heap_audit_add(tl_heap_audit *audit, const tl_journal_head *head)
{
    const tl_footprint *footprint = &head->footprint;
    double accounted = footprint->blocks_peak + (double)footprint->files_peak +
                       (double)footprint->code + (double)footprint->inherited + (double)head->used;
    audit->accounted = TL_MAX(audit->accounted, accounted);
    audit->mapped = TL_MAX(audit->mapped, head->mapped.peak + (double)footprint->inherited_mapped);
    audit->static_data = TL_MAX(audit->static_data, (double)footprint->static_data);
    audit->unseen_frees += footprint->unseen_frees;
    if (!*audit->detour)
        memcpy(audit->detour, footprint->detour, sizeof audit->detour - 1);
}

static bool is_notable(double gap, double resident)
{
    return gap >= LEAST_GAP && gap >= LEAST_SHARE * resident;
}

static const char *likely_cause(const tl_heap_audit *audit, double gap)
{
    if (audit->static_data >= gap / 2)
        return "the program's static variables";
    if (*audit->detour)
        return "allocations that go round the hooks";
    return "an allocator that the hooks cannot see, freed blocks that malloc has kept, the "
           "threads' stacks, or a process that was not followed";
}

void tl_heap_audit_warn(const tl_heap_audit *audit, double resident, tl_arena *arena,
                        tl_strings *warnings)
{
    if (*audit->detour)
        WARN("the heap's figures may leave out allocations and frees, because %s", audit->detour);
    if (audit->unseen_frees)
        WARN("at least %llu blocks were freed by a call that the hooks cannot see, so blocks shown "
             "as unfreed may not be leaks",
             (unsigned long long)audit->unseen_frees);
    double gap = resident - audit->accounted, unexplained = gap - audit->mapped;
    if (is_notable(unexplained, resident))
        WARN("the heap's figures do not explain at least %s of the %s that was resident; the "
             "likely cause is %s",
             tl_scaled(unexplained, "bytes").text, tl_scaled(resident, "bytes").text,
             likely_cause(audit, unexplained));
    else if (is_notable(gap, resident))
        WARN("at least %s of the %s that was resident did not come from malloc, and is not in the "
             "heap's peak. The program mapped up to %s for itself, as an allocator that is built "
             "into it does: see the sites in the pool " TL_MAPPING_POOL,
             tl_scaled(gap, "bytes").text, tl_scaled(resident, "bytes").text,
             tl_scaled(audit->mapped, "bytes").text);
}
