/* The list of pairs, and the inputs that they share. */
#include "pairs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WAYS = 512, VOCABULARY = 2048, WORD_SIZE = 12, RECORD_SIZE = 256 };

listed_way listed_ways[MAX_WAYS];
size_t listed_way_count;

void list_pairs(const char *file, const pair *pairs, size_t count)
{
    for (size_t i = 0; i < 2 * count; i++) {
        REQUIRE(listed_way_count < MAX_WAYS);
        listed_way *listed = &listed_ways[listed_way_count++];
        listed->way = &pairs[i / 2].ways[i % 2];
        listed->file = file;
        listed->is_held_aside = i / 2 % 3 == 2;
        snprintf(listed->name, sizeof listed->name, "%s/%s", pairs[i / 2].name, listed->way->name);
    }
}

void fail(const char *file, int line)
{
    fprintf(stderr, "%s:%d: this step failed\n", file, line);
    exit(1);
}

void no_set_up(size_t argument)
{
    (void)argument;
}

uint32_t random_number(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

void *allocate(size_t size)
{
    void *block = aligned_alloc(64, (size + 63) / 64 * 64);
    REQUIRE(block);
    return memset(block, 0, size);
}

void *random_bytes(size_t size)
{
    uint32_t *words = allocate(size + sizeof *words);
    for (size_t i = 0; i <= size / sizeof *words; i++)
        words[i] = random_number();
    return words;
}

uint32_t *random_permutation(size_t count)
{
    uint32_t *order = allocate(count * sizeof *order);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = random_number() % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

/* As in a natural language, a few words and letters are far more common than the rest. */
static const char *random_word(void)
{
    static const char letters[] = "eeeeetttaaaooiinnsshhrrdlcumwfgypbvk";
    static char words[VOCABULARY][WORD_SIZE];
    char *word = words[random_number() % (VOCABULARY >> random_number() % 9)];
    if (!word[0])
        for (size_t length = 2 + random_number() % 8; length > 0; length--)
            word[length - 1] = letters[random_number() % (sizeof letters - 1)];
    return word;
}

char *random_prose(size_t size)
{
    char *text = allocate(size + RECORD_SIZE), *end = text;
    while (end < text + size) {
        end = stpcpy(end, random_word());
        end = stpcpy(end, random_number() % 12 ? " " : ".\n");
    }
    text[size] = '\0';
    return text;
}

char *random_json(size_t records)
{
    char *text = allocate((records + 1) * RECORD_SIZE), *end = text;
    for (size_t i = 0; i < records; i++) {
        end += sprintf(end, "%c{\"id\": %zu, \"name\": \"%s\", ", i ? ',' : '[', i, random_word());
        end += sprintf(end, "\"score\": %.3f, \"tags\": [", random_number() % 100000 / 7.0);
        for (size_t tags = random_number() % 5; tags > 0; tags--)
            end += sprintf(end, "\"%s\", ", random_word());
        end += sprintf(end, "null], \"active\": %s}\n", random_number() % 2 ? "true" : "false");
    }
    *end = ']';
    return text;
}

char *random_xml(size_t records)
{
    char *text = allocate((records + 1) * RECORD_SIZE), *end = stpcpy(text, "<list>");
    for (size_t i = 0; i < records; i++) {
        end += sprintf(end, "<item id=\"%zu\" name=\"%s\">", i, random_word());
        for (size_t tags = random_number() % 5; tags > 0; tags--)
            end += sprintf(end, "<tag>%s &amp; co</tag>", random_word());
        end = stpcpy(end, "</item>\n");
    }
    stpcpy(end, "</list>");
    return text;
}
