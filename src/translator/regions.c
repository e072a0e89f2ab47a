#include "translator/regions.h"

#include "translator/cache.h"
#include "translator/process.h"
#include "translator/runtime.h"

#include <sys/mman.h>

enum { MAX_REGIONS = 1 << 18 };

static tl_region *regions; /* sorted and disjoint */
static size_t count;

bool tl_regions_start(void)
{
    regions = tl_reserve(MAX_REGIONS * sizeof *regions);
    return regions;
}

static size_t first_ending_after(uint64_t address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (regions[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void insert(size_t at, tl_region region)
{
    if (count == MAX_REGIONS) {
        tl_refuse("has more memory mappings than the translator can track");
        return;
    }
    for (size_t i = count++; i > at; i--) {
        regions[i] = regions[i - 1];
        TL_BARRIER(); /* or this becomes a call to memmove */
    }
    regions[at] = region;
}

static void erase(size_t first, size_t end)
{
    for (size_t i = end; i < count && first < end; i++) {
        regions[first + i - end] = regions[i];
        TL_BARRIER();
    }
    count -= end - first;
}

/* Makes `address` a boundary. Returns the index of the first region at or above it. */
static size_t split(uint64_t address)
{
    size_t at = first_ending_after(address);
    if (at == count || regions[at].start >= address)
        return at;
    tl_region upper = regions[at];
    upper.start = regions[at].end = address;
    insert(at + 1, upper);
    return at + 1;
}

static void join_with_previous(size_t at)
{
    if (at == 0 || at >= count)
        return;
    tl_region *lower = &regions[at - 1];
    const tl_region *upper = &regions[at];
    if (lower->end == upper->start && lower->bias == upper->bias &&
        lower->module == upper->module && lower->protection == upper->protection &&
        lower->is_shared == upper->is_shared) {
        lower->end = upper->end;
        lower->is_translated |= upper->is_translated;
        erase(at, at + 1);
    }
}

void tl_regions_remove(uint64_t start, uint64_t end)
{
    size_t first = split(start), last = split(end);
    bool was_translated = false;
    for (size_t i = first; i < last; i++)
        was_translated |= regions[i].is_translated;
    erase(first, last);
    if (was_translated)
        tl_cache_discard(start, end);
}

void tl_regions_add(tl_region region)
{
    tl_regions_remove(region.start, region.end);
    size_t at = first_ending_after(region.start);
    region.is_translated = false;
    insert(at, region);
    join_with_previous(at + 1);
    join_with_previous(at);
}

void tl_regions_protect(uint64_t start, uint64_t end, int protection)
{
    while (start < end) {
        size_t at = first_ending_after(start);
        /* The break and System V segments are not in the map until they are protected. */
        tl_region piece = {.end = at < count ? regions[at].start : end};
        if (at < count && regions[at].start <= start)
            piece = regions[at];
        piece.start = start;
        start = piece.end = TL_MIN(piece.end, end);
        if (piece.protection != protection) {
            piece.protection = (uint8_t)protection;
            tl_regions_add(piece);
        }
    }
}

tl_region *tl_region_at(uint64_t address)
{
    size_t at = first_ending_after(address);
    return at < count && regions[at].start <= address ? &regions[at] : NULL;
}

tl_region *tl_code_at(uint64_t address)
{
    tl_region *region = tl_region_at(address);
    return region && (region->protection & PROT_EXEC) ? region : NULL;
}

bool tl_regions_are_free(uint64_t start, uint64_t end)
{
    size_t at = first_ending_after(start);
    return at == count || regions[at].start >= end;
}

static uint64_t place_low(uint64_t size)
{
    uint64_t start = TL_MODULES_START;
    for (size_t i = first_ending_after(start); i < count && regions[i].start < start + size; i++)
        start = regions[i].end;
    return start + size <= TL_MODULES_END ? start : 0;
}

static uint64_t place_high(uint64_t size)
{
    uint64_t end = TL_MAPS_END;
    for (size_t i = first_ending_after(end); i-- > 0 && end >= TL_MAPS_START + size;) {
        if (regions[i].end <= end - size)
            break;
        end = regions[i].start;
    }
    return end >= TL_MAPS_START + size ? end - size : 0;
}

uint64_t tl_regions_place(uint64_t size, bool is_module)
{
    if (size > TL_MAPS_END)
        return 0;
    uint64_t low = is_module ? place_low(size) : 0;
    return low ? low : place_high(size);
}

bool tl_region_is_volatile(const tl_region *region)
{
    return region->is_shared || (region->protection & PROT_WRITE);
}
