/* Harmful: about the same instructions, with branches that are harder to predict. */
#include "jobs.h"

enum { WINDOW = 2048 };

static long sum_marked(void)
{
    const uint32_t *numbers = study_window(WINDOW);
    long sum = 0;
    for (int i = 0; i < WINDOW; i++) {
        if (numbers[i] & 1) {
            sum += numbers[i];
            HIDE(sum);
        }
    }
    return sum;
}

/* Marks half the numbers, in long stretches, and then flips one in `strays` at random. */
static void mark_numbers(uint32_t strays)
{
    study_make_numbers();
    for (uint32_t i = 0; i < NUMBERS; i++)
        study_numbers[i] = (i / WINDOW & 1) ^ (strays && study_numbers[i] % strays == 0);
}

static void mark_at_random(void)
{
    mark_numbers(CHANGED ? 2 : 0);
}

CHANGE(branches, unsorted, .set_up = mark_at_random)
{
    return sum_marked();
}

static void mark_a_few_strays(void)
{
    mark_numbers(CHANGED ? 30 : 0);
}

CHANGE(branches, a_few_strays, .set_up = mark_a_few_strays)
{
    return sum_marked();
}

static long add(long value)
{
    return value + 3;
}

static long flip(long value)
{
    return value ^ 5;
}

CHANGE(branches, mixed_handlers, .set_up = mark_at_random)
{
    static long (*volatile const handlers[])(long) = {add, flip};
    const uint32_t *kinds = study_window(WINDOW);
    long value = 0;
    for (int i = 0; i < WINDOW; i++)
        value = handlers[kinds[i]](value);
    return value;
}

static void order_keys(void)
{
    job_sqlite_open(0, false, "");
    for (uint32_t i = 0; i < NUMBERS; i++)
        study_numbers[i] = i % 500 * 2;
    if (CHANGED)
        study_shuffle(study_numbers, NUMBERS);
}

CHANGE(branches, sqlite_random_keys, .set_up = order_keys, .library = "SQLite")
{
    enum { LOOKUPS = 50 };
    const uint32_t *keys = study_window(LOOKUPS);
    long sum = 0;
    for (int i = 0; i < LOOKUPS; i++)
        sum += job_sqlite_find((int)keys[i], false);
    return sum;
}
