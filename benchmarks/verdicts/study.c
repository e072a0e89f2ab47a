#include "study.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

study_change *study_changes;
char study_text[TEXT_SIZE + 1];
uint32_t study_numbers[NUMBERS];

void study_set_up(study_change *change)
{
    if (change->set_up && !change->is_set_up)
        change->set_up();
    change->is_set_up = true;
}

void study_require(bool holds)
{
    if (!holds)
        abort();
}

void *study_memory(size_t size)
{
    enum { PAGE = 4096 };
    void *memory = NULL;
    if (posix_memalign(&memory, PAGE, size) != 0)
        abort();
    return memset(memory, 0, size);
}

uint32_t study_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

void study_shuffle(uint32_t *items, size_t count)
{
    for (size_t left = count; left > 1; left--) {
        size_t other = study_random() % left;
        uint32_t last = items[left - 1];
        items[left - 1] = items[other];
        items[other] = last;
    }
}

void study_make_text(void)
{
    static const char *const words[] = {"GET",    "POST",  "cart",  "search",
                                        "login",  "image", "order", "timeout",
                                        "cached", "user",  "retry", "checkout"};
    const size_t count = sizeof words / sizeof *words;
    for (size_t length = 0; length < TEXT_SIZE;) {
        const char *first = words[study_random() % count];
        const char *second = words[study_random() % count];
        length += (size_t)snprintf(study_text + length, sizeof study_text - length,
                                   "%s /%s/%u status=200\n", first, second, study_random() % 5000);
    }
}

void study_make_numbers(void)
{
    for (size_t i = 0; i < NUMBERS; i++)
        study_numbers[i] = study_random();
}

const uint32_t *study_window(size_t count)
{
    static size_t start;
    start = start + 2 * count > NUMBERS ? 0 : start + count;
    return study_numbers + start;
}

long study_format(int units)
{
    long sum = 0;
    for (int i = 0; i < units; i++) {
        char text[16];
        snprintf(text, sizeof text, "%d", 10000 + i);
        sum += strtol(text, NULL, 10);
    }
    return sum;
}

static void *run_second(void *work)
{
    (*(void (**)(int))work)(1);
    return NULL;
}

void study_run_two_threads(void (*work)(int index))
{
    pthread_t second;
    study_require(pthread_create(&second, NULL, run_second, &work) == 0);
    work(0);
    pthread_join(second, NULL);
}
