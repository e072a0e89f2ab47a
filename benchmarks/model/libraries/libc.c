/* Pairs from the C library. */
#include "pairs.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBERS = 256, NUMBER_SIZE = 32, SORTED = 4096, TEXT_SIZE = 16 * 1024, BLOCKS = 256 };

static uint32_t *numbers, *copy;
static char *text, *other_text;
static FILE *sink;

static void shuffled(size_t count)
{
    numbers = random_permutation(count);
    copy = allocate(count * sizeof *copy);
}

static void ordered(size_t count)
{
    shuffled(count);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = i;
}

static int compare(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

static uint64_t sort(size_t count)
{
    memcpy(copy, numbers, count * sizeof *copy);
    qsort(copy, count, sizeof *copy, compare);
    return copy[0];
}

static void numerals(size_t count)
{
    numbers = random_bytes(count * sizeof *numbers);
    text = allocate(count * NUMBER_SIZE);
    for (size_t i = 0; i < count; i++)
        snprintf(text + i * NUMBER_SIZE, NUMBER_SIZE, "%.4f", numbers[i] / 1e4);
}

/* Defines a step that adds up an expression for each `i` below its argument. */
#define SUM(name, expression)              \
    static uint64_t name(size_t count)     \
    {                                      \
        uint64_t sum = 0;                  \
        for (size_t i = 0; i < count; i++) \
            sum += (uint64_t)(expression); \
        return sum;                        \
    }

static long scanned(const char *numeral)
{
    long value = 0;
    REQUIRE(sscanf(numeral, "%ld", &value) == 1);
    return value;
}

SUM(print_integers, snprintf(text, NUMBER_SIZE, "%u", numbers[i]))
SUM(print_reals, snprintf(text, NUMBER_SIZE, "%g", numbers[i] / 1e3))
SUM(parse_integers, strtol(text + i * NUMBER_SIZE, NULL, 10))
SUM(scan_integers, scanned(text + i * NUMBER_SIZE))
SUM(parse_doubles, strtod(text + i * NUMBER_SIZE, NULL))
SUM(parse_long_doubles, strtold(text + i * NUMBER_SIZE, NULL))
SUM(put_characters, fputc(text[i], sink))
SUM(print_characters, fprintf(sink, "%c%.0s", text[i], text))
SUM(call_rand, rand() + (int)i)
SUM(call_lrand48, lrand48() + (int)i)

static void prose(size_t size)
{
    text = random_prose(size);
    other_text = memcpy(allocate(size + 1), text, size);
    sink = fopen("/dev/null", "w");
    REQUIRE(sink);
}

#define SCAN(name, expression)                \
    static uint64_t name(size_t size)         \
    {                                         \
        return size + (uint64_t)(expression); \
    }
SCAN(search_with_strstr, strstr(text, "the needle"))
SCAN(search_with_memmem, memmem(text, size, "the needle", 10))
SCAN(compare_exactly, strcmp(text, other_text))
SCAN(compare_without_case, strcasecmp(text, other_text))

static uint64_t split_with_strchr(size_t size)
{
    for (const char *at = text; (at = strchr(at, ' ')); at++)
        size--;
    return size;
}

static uint64_t split_with_isspace(size_t size)
{
    for (const char *at = text; *at; at++)
        if (isspace((unsigned char)*at)) {
            size--;
            OPAQUE(size);
        }
    return size;
}

static uint64_t allocate_then_free(size_t largest)
{
    void *blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(1 + i * 7919 % largest);
    CLOBBER();
    for (size_t i = 0; i < BLOCKS; i++)
        free(blocks[i * 37 % BLOCKS]);
    return 0;
}

static uint64_t allocate_one_at_a_time(size_t is_zeroed)
{
    for (size_t i = 0; i < BLOCKS; i++) {
        void *block = is_zeroed ? calloc(1, 512) : malloc(512);
        OPAQUE(block);
        free(block);
    }
    return 0;
}

static const pair pairs[] = {
    {"qsort", {{"ordered", ordered, sort, SORTED}, {"shuffled", shuffled, sort, SORTED}}},
    {"snprintf",
     {{"integer", numerals, print_integers, NUMBERS}, {"real", numerals, print_reals, NUMBERS}}},
    {"parse-integer",
     {{"strtol", numerals, parse_integers, NUMBERS}, {"sscanf", numerals, scan_integers, NUMBERS}}},
    {"search",
     {{"strstr", prose, search_with_strstr, TEXT_SIZE},
      {"memmem", prose, search_with_memmem, TEXT_SIZE}}},
    {"malloc-size",
     {{"64", no_set_up, allocate_then_free, 64}, {"400", no_set_up, allocate_then_free, 400}}},
    {"compare",
     {{"strcmp", prose, compare_exactly, TEXT_SIZE},
      {"strcasecmp", prose, compare_without_case, TEXT_SIZE}}},
    {"stdio", {{"fputc", prose, put_characters, 2048}, {"fprintf", prose, print_characters, 2048}}},
    {"split",
     {{"strchr", prose, split_with_strchr, TEXT_SIZE},
      {"isspace", prose, split_with_isspace, TEXT_SIZE}}},
    {"zeroing",
     {{"malloc", no_set_up, allocate_one_at_a_time, false},
      {"calloc", no_set_up, allocate_one_at_a_time, true}}},
    {"parse-real",
     {{"strtod", numerals, parse_doubles, NUMBERS},
      {"strtold", numerals, parse_long_doubles, NUMBERS}}},
    {"random", {{"rand", no_set_up, call_rand, 1024}, {"lrand48", no_set_up, call_lrand48, 1024}}},
};
LIST_PAIRS(pairs)
