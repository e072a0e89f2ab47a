#include "core/base/maps.h"

#include "core/base/file.h"
#include <stdlib.h>

/* A line is "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH". */
static void add_line(tl_arena *arena, tl_mapped_ranges *ranges, char *at)
{
    enum { PERMISSIONS_LENGTH = 5, EXECUTE = 3 };
    tl_mapped_range range = {.start = strtoull(at, &at, 16)};
    range.end = strtoull(at + (*at == '-'), &at, 16);
    if (strlen(at) < PERMISSIONS_LENGTH)
        return;
    range.is_code = at[EXECUTE] == 'x';
    range.offset = strtoull(at + PERMISSIONS_LENGTH, &at, 16);
    range.device = strtoull(at, &at, 16);
    range.device |= (uint64_t)strtoull(at + (*at == ':'), &at, 16) << 32;
    range.inode = strtoull(at, &at, 10);
    range.path = tl_arena_copy(arena, at + strspn(at, " "));
    TL_APPEND(arena, ranges, range);
}

tl_mapped_ranges tl_maps_read(tl_arena *arena, pid_t pid)
{
    tl_mapped_ranges ranges = {0};
    tl_text text = {0};
    tl_file_read(pid ? tl_arena_format(arena, "/proc/%d/maps", (int)pid) : "/proc/self/maps",
                 SIZE_MAX, &text);
    for (char *line = text.bytes, *end; line && (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        add_line(arena, &ranges, line);
    }
    arena->failed |= text.failed;
    tl_text_free(&text);
    return ranges;
}
