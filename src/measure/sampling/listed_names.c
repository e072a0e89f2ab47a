#include "measure/sampling/listed_names.h"

#include "core/base/sort.h"
#include "core/base/strings.h"
#include <ctype.h>
#include <stdlib.h>

/* Reads a number in hex and the blanks after it, or gives NULL. It never passes a line's end. */
static const char *scan_hex(const char *at, uint64_t *number)
{
    char *end;
    if (!at || !isxdigit((unsigned char)*at))
        return NULL;
    *number = strtoull(at, &end, 16);
    size_t blanks = strspn(end, " \t");
    return blanks ? end + blanks : NULL;
}

static size_t first_from(const tl_listed_name *wanted, size_t count, uint64_t address)
{
    return address ? tl_count_up_to(wanted, count, sizeof *wanted, address - 1) : 0;
}

/* Until now the names have pointed into the list. */
static void copy_names(tl_arena *arena, const char *ends, tl_listed_name *wanted, size_t count)
{
    const char *latest = NULL, *copy = NULL;
    for (tl_listed_name *one = wanted; one < wanted + count; one++) {
        if (one->name && one->name != latest) {
            size_t length = 0;
            while (length < TL_LONGEST_LISTED_NAME && !strchr(ends, one->name[length]))
                length++;
            latest = one->name;
            copy = length ? tl_arena_format(arena, "%.*s", (int)tl_utf8_cut(latest, length), latest)
                          : NULL;
        }
        one->name = one->name ? copy : NULL;
    }
}

/* A last line with no end may be one that is still being written. */
void tl_perf_map_find(tl_arena *arena, const char *text, size_t length, tl_listed_name *wanted,
                      size_t count)
{
    for (const char *line = text, *end; (end = memchr(line, '\n', length - (size_t)(line - text)));
         line = end + 1) {
        uint64_t start = 0, size = 0;
        const char *name = scan_hex(scan_hex(line, &start), &size);
        if (!name || name == end || size > TL_LARGEST_JIT_FUNCTION)
            continue;
        for (size_t i = first_from(wanted, count, start);
             i < count && wanted[i].address - start < size; i++)
            wanted[i].name = name;
    }
    copy_names(arena, "\r\n", wanted, count);
}

/* A symbol has no size. So each is offered to the first address after it, which keeps the nearest,
 * and an address that is offered none lies in the same symbol as the one before it. */
void tl_kallsyms_find(tl_arena *arena, const char *text, size_t length, uint64_t mask,
                      tl_listed_name *wanted, size_t count)
{
    for (const char *line = text, *end; (end = memchr(line, '\n', length - (size_t)(line - text)));
         line = end + 1) {
        uint64_t start = 0;
        const char *type = scan_hex(line, &start);
        if (!type || !start || end - type < 3 || !strchr("tTwW", *type))
            continue;
        start &= mask;
        size_t at = first_from(wanted, count, start);
        if (at < count && start >= wanted[at].start)
            wanted[at] = (tl_listed_name){wanted[at].address, type + 2, start};
    }
    for (size_t i = 1; i < count; i++)
        wanted[i].name = wanted[i].name ? wanted[i].name : wanted[i - 1].name;
    copy_names(arena, " \t\n", wanted, count);
}

/* Offsets count from the table's start. */
typedef struct go_header {
    uint32_t magic;
    uint8_t padding[2], instruction_size, pointer_size;
    uint64_t function_count, file_count, text_address;
    uint64_t names, units, files, line_tables, functions;
} go_header;

/* The functions start with a sorted list of these, and one more for the end of the last. */
typedef struct go_function {
    uint32_t start;       /* from the text's address */
    uint32_t description; /* from the list; its second word is an offset among the names */
} go_function;

static const char *go_name(tl_arena *arena, const char *table, size_t size, const go_header *header,
                           go_function function)
{
    uint32_t name;
    uint64_t at = header->functions + function.description + sizeof name;
    if (at + sizeof name > size)
        return NULL;
    memcpy(&name, table + at, sizeof name);
    at = header->names + name;
    size_t length = at < size ? strnlen(table + at, TL_MIN(size - at, TL_LONGEST_LISTED_NAME)) : 0;
    char *copy = length ? tl_arena_alloc(arena, length + 1, 1) : NULL;
    return copy ? memcpy(copy, table + at, length) : NULL;
}

static bool find_go_function(const char *table, size_t size, uint64_t address, go_header *header,
                             go_function *found)
{
    const uint32_t since_1_18 = 0xfffffff0, since_1_20 = 0xfffffff1;
    if (size < sizeof *header)
        return false;
    memcpy(header, table, sizeof *header);
    if ((header->magic != since_1_18 && header->magic != since_1_20) || !header->text_address ||
        header->pointer_size != sizeof(uint64_t) || header->names > size ||
        header->functions > size ||
        header->function_count >= (size - header->functions) / sizeof *found)
        return false;
    for (size_t low = 0, high = header->function_count; low < high;) {
        size_t middle = (low + high) / 2;
        go_function pair[2];
        memcpy(pair, table + header->functions + middle * sizeof *pair, sizeof pair);
        *found = pair[0];
        if (address < header->text_address + pair[0].start)
            high = middle;
        else if (address >= header->text_address + pair[1].start)
            low = middle + 1;
        else
            return true;
    }
    return false;
}

uint64_t tl_go_function_start(const char *table, size_t size, uint64_t address)
{
    go_header header;
    go_function function;
    return find_go_function(table, size, address, &header, &function)
               ? header.text_address + function.start
               : 0;
}

void tl_go_table_find(tl_arena *arena, const char *table, size_t size, tl_listed_name *wanted,
                      size_t count)
{
    go_header header;
    go_function function;
    for (size_t i = 0; i < count; i++)
        if (find_go_function(table, size, wanted[i].address, &header, &function))
            wanted[i].name = go_name(arena, table, size, &header, function);
}
