/* Pairs that differ in where their data lies: cache level, page, stride and layout. */
#include "pairs.h"

#include <stdlib.h>

enum { LINE = 64, PAGE = 4096, HOPS = 4096, CHAINS = 8, KEYS = 1024, TILE = 16 };

typedef struct node {
    struct node *next;
} node;

static node *cursors[CHAINS];
static uint64_t *words;
static uint32_t *numbers;
static double *left, *right, *product;

/* Links `count` nodes, `spacing` bytes apart, in a ring, and spreads the cursors round it. */
static void link_ring(size_t count, size_t spacing, bool is_shuffled)
{
    char *memory = allocate(count * spacing);
    uint32_t *order = is_shuffled ? random_permutation(count) : NULL;
    node *first = (node *)(memory + (order ? order[0] : 0) * spacing), *last = first;
    for (size_t i = 0; i < count; i++) {
        last = last->next = (node *)(memory + (order ? order[i] : i) * spacing);
        if (i % (count / CHAINS) == 0)
            cursors[i / (count / CHAINS) % CHAINS] = last;
    }
    last->next = first;
}

static void shuffled_ring(size_t size)
{
    link_ring(size / LINE, LINE, true);
}

static void ordered_ring(size_t size)
{
    link_ring(size / LINE, LINE, false);
}

/* The extra line keeps the nodes from all falling in one set of the cache. */
static void ring_of_pages(size_t count)
{
    link_ring(count, PAGE + LINE, true);
}

static uint64_t chase(size_t size)
{
    (void)size;
    node *at = cursors[0];
    for (size_t i = 0; i < HOPS; i++)
        at = at->next;
    cursors[0] = at;
    return (uintptr_t)at;
}

static uint64_t chase_many(size_t size)
{
    (void)size;
    for (size_t i = 0; i < HOPS / CHAINS; i++)
        for (size_t chain = 0; chain < CHAINS; chain++)
            cursors[chain] = cursors[chain]->next;
    return (uintptr_t)cursors[0];
}

static void zeros(size_t size)
{
    words = allocate(size);
}

/* Each step takes the next 256 KiB of the array, so steps over any array are equally long. */
static uint64_t *next_window(size_t size)
{
    static size_t offset;
    offset = (offset + 256 * KIB) % size;
    return words + offset / sizeof *words;
}

static uint64_t stream_sum(size_t size)
{
    const uint64_t *window = next_window(size);
    uint64_t sum = 0;
    for (size_t i = 0; i < 256 * KIB / sizeof *words; i++)
        sum += window[i];
    return sum;
}

static uint64_t stream_fill(size_t size)
{
    uint64_t *window = next_window(size);
    for (size_t i = 0; i < 256 * KIB / sizeof *words; i++)
        window[i] = i;
    return 0;
}

static void room_for_strides(size_t stride)
{
    zeros(stride * HOPS * sizeof *words);
}

static uint64_t strided_sum(size_t stride)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < HOPS; i++)
        sum += words[i * stride];
    return sum;
}

static uint64_t next_index(uint64_t *state, size_t count)
{
    *state = *state * 6364136223846793005U + 1;
    return *state >> 33 & (count - 1);
}

static uint64_t gather(size_t size)
{
    static uint64_t saved;
    uint64_t state = saved, sum = 0;
    for (size_t i = 0; i < HOPS; i++)
        sum += words[next_index(&state, size / sizeof *words)];
    saved = state;
    return sum;
}

static uint64_t scatter(size_t size)
{
    static uint64_t saved;
    uint64_t state = saved;
    for (size_t i = 0; i < HOPS; i++)
        words[next_index(&state, size / sizeof *words)]++;
    return saved = state;
}

static void matrices(size_t n)
{
    left = allocate(n * n * sizeof *left);
    right = allocate(n * n * sizeof *right);
    product = allocate(n * n * sizeof *product);
    for (size_t i = 0; i < n * n; i++)
        left[i] = right[i] = (double)(i % 17);
}

static void square(size_t n)
{
    numbers = allocate(n * n * sizeof *numbers);
}

static uint64_t sum_rows(size_t n)
{
    uint64_t sum = 0;
    for (size_t row = 0; row < n; row++)
        for (size_t column = 0; column < n; column++)
            sum += numbers[row * n + column];
    return sum;
}

static uint64_t sum_columns(size_t n)
{
    uint64_t sum = 0;
    for (size_t column = 0; column < n; column++)
        for (size_t row = 0; row < n; row++)
            sum += numbers[row * n + column];
    return sum;
}

static uint64_t transpose(size_t n)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            product[j * n + i] = left[i * n + j];
    return 0;
}

static uint64_t transpose_tiles(size_t n)
{
    for (size_t top = 0; top < n; top += TILE)
        for (size_t side = 0; side < n; side += TILE)
            for (size_t i = top; i < top + TILE; i++)
                for (size_t j = side; j < side + TILE; j++)
                    product[j * n + i] = left[i * n + j];
    return 0;
}

static uint64_t multiply_ijk(size_t n)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            double sum = 0;
            for (size_t k = 0; k < n; k++)
                sum += left[i * n + k] * right[k * n + j];
            product[i * n + j] = sum;
        }
    return 0;
}

static uint64_t multiply_ikj(size_t n)
{
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < n; k++)
            for (size_t j = 0; j < n; j++)
                product[i * n + j] += left[i * n + k] * right[k * n + j];
    return 0;
}

typedef struct {
    float position[3], velocity[3], others[10];
} particle;

static void particles(size_t count)
{
    zeros(count * sizeof(particle));
}

static uint64_t move_structs(size_t count)
{
    particle *all = (particle *)words;
    for (size_t i = 0; i < count; i++)
        all[i].position[0] += all[i].velocity[0];
    return 0;
}

static uint64_t move_arrays(size_t count)
{
    float *positions = (float *)words, *velocities = positions + count;
    for (size_t i = 0; i < count; i++)
        positions[i] += velocities[i];
    return 0;
}

static void sorted_numbers(size_t count)
{
    numbers = allocate(count * sizeof *numbers);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = i;
}

static uint64_t binary_search(size_t count)
{
    static uint64_t state;
    uint64_t sum = 0;
    for (size_t i = 0; i < KEYS; i++) {
        size_t key = next_index(&state, count), low = 0, high = count;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (numbers[middle] == key)
                break;
            if (numbers[middle] < key)
                low = middle + 1;
            else
                high = middle;
        }
        sum += low;
    }
    return sum;
}

/* An open-addressed table of 64 Ki slots, filled to the given percentage. */
static void hash_table(size_t percentage)
{
    numbers = allocate(64 * KIB * sizeof *numbers);
    for (size_t i = 0; i < 64 * KIB * percentage / 100; i++) {
        uint16_t slot = (uint16_t)random_number();
        while (numbers[slot])
            slot++;
        numbers[slot] = random_number() | 1;
    }
}

static uint64_t probe_absent_keys(size_t percentage)
{
    (void)percentage;
    static uint64_t state;
    uint64_t sum = 0;
    for (size_t i = 0; i < KEYS; i++) {
        uint16_t slot = (uint16_t)next_index(&state, 64 * KIB);
        while (numbers[slot] && numbers[slot] != 2)
            slot++;
        sum += slot;
    }
    return sum;
}

static const pair pairs[] = {
    {"chase-l1-l2",
     {{"16k", shuffled_ring, chase, 16 * KIB}, {"192k", shuffled_ring, chase, 192 * KIB}}},
    {"chase-l2-l3",
     {{"128k", shuffled_ring, chase, 128 * KIB}, {"2m", shuffled_ring, chase, 2 * MIB}}},
    {"chase-l1-l3", {{"8k", shuffled_ring, chase, 8 * KIB}, {"4m", shuffled_ring, chase, 4 * MIB}}},
    {"chase-memory",
     {{"64k", shuffled_ring, chase, 64 * KIB}, {"64m", shuffled_ring, chase, 64 * MIB}}},
    {"list-order",
     {{"ordered", ordered_ring, chase, 3 * MIB}, {"shuffled", shuffled_ring, chase, 3 * MIB}}},
    {"chains",
     {{"one", shuffled_ring, chase, 1536 * KIB}, {"eight", shuffled_ring, chase_many, 1536 * KIB}}},
    {"pages", {{"32", ring_of_pages, chase, 32}, {"400", ring_of_pages, chase, 400}}},
    {"stream-sum", {{"256k", zeros, stream_sum, 256 * KIB}, {"64m", zeros, stream_sum, 64 * MIB}}},
    {"stream-fill",
     {{"256k", zeros, stream_fill, 256 * KIB}, {"64m", zeros, stream_fill, 64 * MIB}}},
    {"stride",
     {{"1", room_for_strides, strided_sum, 1}, {"33", room_for_strides, strided_sum, 33}}},
    {"matrix-sum", {{"rows", square, sum_rows, 512}, {"columns", square, sum_columns, 512}}},
    {"matrix-sum-odd", {{"rows", square, sum_rows, 700}, {"columns", square, sum_columns, 700}}},
    {"gather", {{"16k", zeros, gather, 16 * KIB}, {"64m", zeros, gather, 64 * MIB}}},
    {"transpose", {{"plain", matrices, transpose, 256}, {"tiled", matrices, transpose_tiles, 256}}},
    {"scatter", {{"16k", zeros, scatter, 16 * KIB}, {"4m", zeros, scatter, 4 * MIB}}},
    {"multiply", {{"ijk", matrices, multiply_ijk, 64}, {"ikj", matrices, multiply_ikj, 64}}},
    {"particles",
     {{"structs", particles, move_structs, 32 * KIB},
      {"arrays", particles, move_arrays, 32 * KIB}}},
    {"hash-load",
     {{"30", hash_table, probe_absent_keys, 30}, {"85", hash_table, probe_absent_keys, 85}}},
    {"binary-search",
     {{"1k", sorted_numbers, binary_search, KIB}, {"1m", sorted_numbers, binary_search, MIB}}},
};
LIST_PAIRS(pairs)
