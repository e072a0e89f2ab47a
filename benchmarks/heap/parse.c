/* An ordinary program that allocates a great deal: it parses one document many times with cJSON.
 *
 * usage: bench_heap_parse PARSES
 *        tally record --heap -- bench_heap_parse paired
 *
 * The second form sends half of the parses straight to glibc, past any hooks. Both sides then meet
 * the same noise, which gives the steady cost of tracing far more closely than whole runs can. */
#include "bare.h"
#include "median.h"
#include <cjson/cJSON.h>
#include <stdio.h>
#include <string.h>

enum { RECORDS = 500, ROUNDS = 501 };

static char text[RECORDS * 256];

static void write_document(void)
{
    int length = sprintf(text, "[");
    for (int i = 0; i < RECORDS; i++)
        length += sprintf(text + length,
                          "{\"id\":%d,\"name\":\"user %d\",\"active\":%s,\"score\":%d.5,\"tags\":"
                          "[\"red\",\"green\"],\"home\":{\"city\":\"town %d\",\"zip\":null}}%c",
                          i, i * 7919, i % 3 ? "true" : "false", i % 97, i % 31,
                          i + 1 < RECORDS ? ',' : ']');
}

static double time_parse(cJSON_Hooks *allocator)
{
    cJSON_InitHooks(allocator);
    double start = seconds();
    cJSON *document = cJSON_Parse(text);
    if (cJSON_GetArraySize(document) != RECORDS)
        exit(1);
    cJSON_Delete(document);
    return seconds() - start;
}

static void compare(void)
{
    static double ratios[ROUNDS];
    cJSON_Hooks bare = {(void *(*)(size_t))bare_function("__libc_malloc"),
                        (void (*)(void *))bare_function("__libc_free")};
    if (!bare.malloc_fn || !bare.free_fn)
        exit(1);
    /* glibc's free lists make odd and even parses differ by 5%, so each side takes both. */
    for (int i = 0; i < ROUNDS; i++) {
        double plain = time_parse(&bare), hooked = time_parse(NULL) + time_parse(NULL);
        ratios[i] = hooked / (plain + time_parse(&bare));
    }
    printf("%.3f times native\n", median(ratios, ROUNDS));
}

int main(int argc, char **argv)
{
    write_document();
    if (argc > 1 && strcmp(argv[1], "paired") == 0)
        compare();
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 1; left > 0; left--)
        time_parse(NULL);
    return 0;
}
