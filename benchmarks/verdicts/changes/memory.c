/* Harmful: more allocation, more copying, or more memory held. */
#include "jobs.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

CHANGE(memory, heap_for_stack, KERNEL)
{
    long sum = 0;
    for (int i = 0; i < 50; i++) {
        char local[64], *text = CHANGED ? malloc(sizeof local) : local;
        HIDE(text);
        sum += study_format(1);
        if (CHANGED)
            free(text);
    }
    return sum;
}

/* Other work takes most of the time, which therefore hardly moves. */
CHANGE(memory, larger_buffer, KERNEL)
{
    enum { PAGE = 4096, SIZE = (CHANGED ? 5 : 4) << 20 };
    char *buffer = malloc(SIZE);
    HIDE(buffer);
    for (size_t i = 0; buffer && i < SIZE; i += PAGE)
        buffer[i] = 1;
    HIDE(buffer);
    free(buffer);
    return study_format(2000);
}

CHANGE(memory, larger_copy, .set_up = study_make_text)
{
    static char copy[TEXT_SIZE];
    size_t size = CHANGED ? TEXT_SIZE : TEXT_SIZE / 4;
    char *target = copy;
    HIDE(size);
    HIDE(target);
    memcpy(target, study_text, size);
    return study_format(40);
}

CHANGE(memory, jansson_sorted_keys, .library = "jansson")
{
    return job_jansson(CHANGED ? JSON_SORT_KEYS : 0);
}

static void open_table(void)
{
    job_sqlite_open(0, false, "");
}

CHANGE(memory, sqlite_prepare_again, .set_up = open_table, .library = "SQLite")
{
    return job_sqlite_find(7, CHANGED);
}
