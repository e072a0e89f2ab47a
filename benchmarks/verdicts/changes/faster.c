/* Harmless: speed-ups. The first only trades branches for stores, and the last two do less. The
 * rest run more instructions. */
#include "jobs.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

enum { WINDOW = 1024 };

CHANGE(faster, branchless_filter, .set_up = study_make_numbers)
{
    static uint32_t kept[WINDOW];
    const uint32_t *numbers = study_window(WINDOW);
    size_t count = 0;
    for (int i = 0; i < WINDOW; i++) {
        bool is_wanted = numbers[i] < UINT32_MAX / 4;
        if (CHANGED || is_wanted)
            kept[count] = numbers[i];
        count += is_wanted;
        HIDE(count);
    }
    return kept[count / 2];
}

CHANGE(faster, reciprocal, .set_up = study_make_numbers)
{
    uint64_t buckets = 1021, slot = 1;
    if (!CHANGED)
        HIDE(buckets);
    for (int i = 0; i < WINDOW; i++)
        slot = (slot * slot + study_numbers[i]) % buckets;
    return (long)slot;
}

/* Two characters at a time halve the chain of multiplications. */
CHANGE(faster, shorter_chain, .set_up = study_make_text)
{
    uint64_t hash = 0, base = 1000003, square = base * base;
    HIDE(base);
    HIDE(square);
    for (int i = 0; i < WINDOW; i += 2) {
        uint64_t first = (unsigned char)study_text[i], second = (unsigned char)study_text[i + 1];
        uint64_t both = first * base + second;
        if (CHANGED)
            HIDE(both);
        hash = CHANGED ? hash * square + both : (hash * base + first) * base + second;
        if (CHANGED)
            hash += !both;
    }
    return (long)hash;
}

enum { SIDE = 256 };
static uint32_t *cells;

static void make_matrices(void)
{
    cells = study_memory(2 * sizeof *cells * SIDE * SIDE);
}

CHANGE(faster, tiled_transpose, .set_up = make_matrices)
{
    size_t tile = CHANGED ? 8 : SIDE;
    HIDE(tile);
    uint32_t *turned = cells + (size_t)SIDE * SIDE;
    for (size_t top = 0; top < SIDE; top += tile)
        for (size_t left = 0; left < SIDE; left += tile)
            for (size_t row = top; row < top + tile; row++)
                for (size_t column = left; column < left + tile; column++)
                    turned[column * SIDE + row] = cells[row * SIDE + column];
    return turned[1];
}

enum { RECORD = 64, RECORDS = 1 << 17 };
static char *records;

static void make_records(void)
{
    study_make_numbers();
    records = study_memory((size_t)RECORDS * RECORD);
}

CHANGE(faster, xxhash_prefetch, .set_up = make_records, .library = "xxHash")
{
    enum { AHEAD = 8 };
    const uint32_t *picks = study_window(WINDOW);
    uint64_t sum = 0;
    for (int i = 0; i < WINDOW - AHEAD; i++) {
        if (CHANGED)
            __builtin_prefetch(records + (size_t)(picks[i + AHEAD] % RECORDS) * RECORD);
        sum += XXH64(records + (size_t)(picks[i] % RECORDS) * RECORD, RECORD, 0);
    }
    return (long)sum;
}

CHANGE(faster, buffered_writes, .set_up = study_make_text)
{
    enum { LINE = 48, LINES = 16 };
    static volatile char buffer[LINE * LINES];
    static int sink;
    sink = sink ? sink : open("/dev/null", O_WRONLY);
    long written = 0;
    for (size_t line = 0; line < LINES; line++) {
        for (size_t i = line * LINE; CHANGED && i < (line + 1) * LINE; i++)
            buffer[i] = study_text[i];
        if (!CHANGED)
            written += write(sink, study_text + line * LINE, LINE);
    }
    return CHANGED ? write(sink, (const char *)buffer, sizeof buffer) : written;
}

/* Four sets of counts, so that a run of equal bytes does not wait on one counter. */
CHANGE(faster, split_histogram, KERNEL)
{
    enum { SIZE = 8192, SETS = CHANGED ? 4 : 1 };
    static unsigned char pixels[SIZE];
    static double counts[SETS][256];
    const unsigned char *pixel = pixels;
    HIDE(pixel);
    for (size_t i = 0; i < SIZE; i++)
        counts[i % SETS][pixel[i]]++;
    return (long)counts[0][0];
}

CHANGE(faster, zlib_level, .set_up = study_make_text, .library = "zlib")
{
    return job_zlib(CHANGED ? 1 : 6);
}

static void open_table(void)
{
    job_sqlite_open(0, false, "");
}

CHANGE(faster, sqlite_kept_statement, .set_up = open_table, .library = "SQLite")
{
    return job_sqlite_find(7, !CHANGED);
}
