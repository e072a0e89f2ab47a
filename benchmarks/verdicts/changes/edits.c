/* Harmless: edits that leave the work as it was. Like any edit, they also move what follows them.
 */
#include "jobs.h"

#include <stdio.h>
#include <stdlib.h>

#if CHANGED
#define COUNT_LINES count_newline_characters
#define COMPRESS compress_one_block
#else
#define COUNT_LINES count_lines
#define COMPRESS pack
#endif

__attribute__((noinline)) static long COUNT_LINES(const char *text, size_t size)
{
    long lines = 0;
    for (size_t i = 0; i < size; i++)
        lines += text[i] == '\n';
    return lines;
}

CHANGE(edit, rename, .set_up = study_make_text)
{
    size_t size = 4096;
    HIDE(size);
    return COUNT_LINES(study_text, size);
}

__attribute__((noinline)) static long COMPRESS(void)
{
    return job_zstd(1) + 1;
}

CHANGE(edit, zstd_rename, .set_up = study_make_text, .library = "zstd")
{
    return COMPRESS();
}

__attribute__((noinline)) static long largest_of(const uint32_t *numbers, size_t count)
{
    uint32_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = numbers[i] > largest ? numbers[i] : largest;
    return largest;
}

CHANGE(edit, extract_function, .set_up = study_make_numbers)
{
    size_t count = 4096;
    HIDE(count);
    if (CHANGED)
        return largest_of(study_numbers, count);
    uint32_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = study_numbers[i] > largest ? study_numbers[i] : largest;
    return largest;
}

CHANGE(edit, check_arguments, .set_up = study_make_numbers)
{
    size_t count = 4096;
    HIDE(count);
    if (CHANGED && count > NUMBERS) {
        fprintf(stderr, "there are not %zu numbers\n", count);
        abort();
    }
    uint32_t parity = 0;
    for (size_t i = 0; i < count; i++)
        parity ^= study_numbers[i];
    return parity;
}

CHANGE(edit, expat_quiet_logging, .library = "expat")
{
    static volatile bool verbose;
    long elements = job_expat(false);
    if (CHANGED && verbose)
        fprintf(stderr, "parsed %ld elements\n", elements);
    return elements;
}

CHANGE(edit, swap_statements, .set_up = study_make_text, .library = "lz4")
{
    long before = CHANGED ? study_format(20) : 0;
    long size = job_lz4(false);
    return before + size + (CHANGED ? 0 : study_format(20));
}

CHANGE(edit, reorder_fields, .set_up = study_make_numbers)
{
    static struct {
#if CHANGED
        uint32_t total, count;
#else
        uint32_t count, total;
#endif
    } groups[256];
    for (int i = 0; i < 2048; i++) {
        groups[study_numbers[i] % 256].count++;
        groups[study_numbers[i] % 256].total += study_numbers[i];
    }
    return groups[0].count + groups[0].total;
}

static void load_commented(void)
{
    job_lua_load(CHANGED ? "-- Adds up some remainders.\nreturn function() local total = 0 "
                           "for index = 1, 500 do total = total + index % 7 end return total end"
                         : "return function() local s = 0 "
                           "for i = 1, 500 do s = s + i % 7 end return s end");
}

CHANGE(edit, lua_comment, .set_up = load_commented, .library = "Lua")
{
    return job_lua(false);
}

/* The set-up allocates something first, so all that the library allocates lies elsewhere. */
static void move_heap(void)
{
    static void *volatile setting;
    if (CHANGED && !setting)
        setting = malloc(1000);
    study_make_text();
}

CHANGE(edit, zlib_moved_heap, .set_up = move_heap, .library = "zlib")
{
    return job_zlib(3);
}

static void open_after_moving_heap(void)
{
    move_heap();
    job_sqlite_open(0, false, "");
}

CHANGE(edit, sqlite_moved_heap, .set_up = open_after_moving_heap, .library = "SQLite")
{
    return job_sqlite_scan();
}
