/* Harmful: about the same instructions, which wait longer for memory. */
#include "study.h"

#include <xxhash.h>

enum { SIDE = 512 };
static uint32_t *cells;

static void make_matrix(void)
{
    cells = study_memory(sizeof *cells * SIDE * (SIDE + 16));
}

CHANGE(locality, by_columns, .set_up = make_matrix)
{
    static size_t line;
    size_t stride = CHANGED ? SIDE : 1;
    HIDE(stride);
    line = (line + 1) % SIDE;
    const uint32_t *cell = cells + line * (CHANGED ? 1 : SIDE);
    long sum = 0;
    for (size_t i = 0; i < SIDE; i++)
        sum += cell[i * stride];
    return sum;
}

/* Without the padding, a column's cells all fall in two sets of the first cache. */
CHANGE(locality, padding_removed, .set_up = make_matrix)
{
    size_t stride = CHANGED ? SIDE : SIDE + 16;
    HIDE(stride);
    long sum = 0;
    for (size_t column = 0; column < 16; column++)
        for (size_t row = 0; row < 128; row++)
            sum += cells[row * stride + column];
    return sum;
}

/* Links `count` nodes of `words` words into a ring, in a random order or as they lie. */
static void make_ring(size_t count, size_t words, bool shuffled)
{
    uint32_t *order = study_memory(count * sizeof *order);
    cells = study_memory(count * words * sizeof *cells);
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)(i * words);
    if (shuffled)
        study_shuffle(order, count);
    for (size_t i = 0; i < count; i++)
        cells[order[i]] = order[(i + 1) % count];
}

static long follow_ring(void)
{
    static uint32_t node;
    for (int i = 0; i < 2048; i++)
        node = cells[node];
    return node;
}

static void make_list(void)
{
    make_ring(4096, 16, CHANGED);
}

CHANGE(locality, scattered_list, .set_up = make_list)
{
    return follow_ring();
}

static void make_nodes(void)
{
    make_ring(2048, CHANGED ? 6 : 4, true);
}

CHANGE(locality, larger_node, .set_up = make_nodes)
{
    return follow_ring();
}

enum { RECORD = 32, RECORDS = 1 << 15, SPACING = CHANGED ? 256 : RECORD };
static char *records;

static void make_records(void)
{
    study_make_numbers();
    records = study_memory((size_t)RECORDS * SPACING);
}

CHANGE(locality, xxhash_spread_keys, .set_up = make_records, .library = "xxHash")
{
    enum { LOOKUPS = 256 };
    const uint32_t *picks = study_window(LOOKUPS);
    uint64_t sum = 0;
    for (int i = 0; i < LOOKUPS; i++)
        sum += XXH64(records + (size_t)(picks[i] % RECORDS) * SPACING, RECORD, 0);
    return (long)sum;
}
