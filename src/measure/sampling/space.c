#include "measure/sampling/space.h"

#include "core/base/sort.h"
#include <stdlib.h>

/* The kernel does not report unmapping, so a runtime that keeps moving its code would add to the
 * list for ever. Past this many mappings, the list is read afresh. */
enum { MOST_MAPPINGS = 1 << 17 };

typedef struct tl_space_mapping {
    uint64_t end, start; /* they are searched by their ends */
    uint64_t origin;     /* where the start of the file would be */
    unsigned image;      /* 0 for generated code */
} space_mapping;

void tl_space_clear(tl_address_space *space)
{
    free(space->mappings);
    *space = (tl_address_space){space->images, .pid = space->pid};
}

static bool make_room(tl_address_space *space, size_t count)
{
    if (count <= space->capacity)
        return true;
    space_mapping *larger = realloc(space->mappings, 2 * count * sizeof *larger);
    if (larger) {
        space->mappings = larger;
        space->capacity = 2 * count;
    }
    return larger;
}

void tl_space_copy(tl_address_space *space, const tl_address_space *from)
{
    if (!from->count || !make_room(space, from->count))
        return;
    memcpy(space->mappings, from->mappings, from->count * sizeof *from->mappings);
    space->count = from->count;
}

static size_t first_ending_after(const tl_address_space *space, uint64_t address)
{
    return tl_count_up_to(space->mappings, space->count, sizeof *space->mappings, address);
}

static void insert(tl_address_space *space, space_mapping added)
{
    if (added.start >= added.end || !make_room(space, space->count + 2))
        return;
    space_mapping *all = space->mappings, pieces[3];
    size_t first = first_ending_after(space, added.start), end = first, count = 0;
    while (end < space->count && all[end].start < added.end)
        end++;
    if (first < end && all[first].start < added.start) {
        pieces[count] = all[first];
        pieces[count++].end = added.start;
    }
    pieces[count++] = added;
    if (first < end && all[end - 1].end > added.end) {
        pieces[count] = all[end - 1];
        pieces[count++].start = added.end;
    }
    memmove(all + first + count, all + end, (space->count - end) * sizeof *all);
    memcpy(all + first, pieces, count * sizeof *all);
    space->count = space->count + count - (end - first);
}

static void add_mapping(tl_address_space *space, pid_t tid, const tl_mapped_range *code,
                        uint64_t time)
{
    insert(space, (space_mapping){code->end, code->start, code->start - code->offset,
                                  tl_images_add_file(space->images, tid, code, time)});
}

void tl_space_map(tl_address_space *space, pid_t tid, const tl_mapped_range *code, uint64_t time)
{
    if (space->count >= MOST_MAPPINGS) {
        space->count = 0;
        tl_space_load(space, tid);
    }
    add_mapping(space, tid, code, time);
}

void tl_space_load(tl_address_space *space, pid_t tid)
{
    tl_arena arena = {0};
    tl_mapped_ranges ranges = tl_maps_read(&arena, tid);
    TL_EACH(range, &ranges)
        if (range->is_code)
            add_mapping(space, tid, range, 0);
    tl_arena_free(&arena);
}

tl_code_place tl_space_find(tl_address_space *space, uint64_t address)
{
    size_t at = first_ending_after(space, address);
    if (at == space->count || space->mappings[at].start > address)
        return 0;
    const space_mapping *mapping = &space->mappings[at];
    if (!mapping->image && !space->generated)
        space->generated = tl_images_add_generated(space->images, space->pid);
    unsigned image = mapping->image ? mapping->image : space->generated;
    if (image == TL_IMAGE_UNKNOWN)
        return tl_place_in(image, 0);
    if (!mapping->image)
        return tl_place_in(image, address);
    return tl_place_in(
        image, tl_elf_code_address(&space->images->all[image].code, address - mapping->origin));
}
