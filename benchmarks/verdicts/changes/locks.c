/* Harmful: locks, atomic instructions, and cache lines that two threads write. */
#include "jobs.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>

static pthread_mutex_t mutexes[2][4] = {{PTHREAD_MUTEX_INITIALIZER}, {PTHREAD_MUTEX_INITIALIZER}};

CHANGE(locks, uncontended_mutex, KERNEL)
{
    long sum = 0;
    for (int i = 0; i < 50; i++) {
        if (CHANGED)
            pthread_mutex_lock(mutexes[0]);
        sum += study_format(1);
        if (CHANGED)
            pthread_mutex_unlock(mutexes[0]);
    }
    return sum;
}

CHANGE(locks, atomic_counters, .set_up = study_make_numbers)
{
    static atomic_long counts[64];
    for (int i = 0; i < 1024; i++) {
        atomic_long *count = &counts[study_numbers[i] % 64];
        if (CHANGED)
            atomic_fetch_add(count, 1);
        else
            atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + 1,
                                  memory_order_relaxed);
    }
    return 0;
}

static void count_events(int thread)
{
    static _Alignas(128) atomic_long counts[32];
    for (int i = 0; i < 200000; i++)
        atomic_fetch_add(&counts[CHANGED ? thread : 16 * thread], 1);
}

CHANGE(locks, false_sharing, .waits = true)
{
    study_run_two_threads(count_events);
    return 0;
}

static void format_under_lock(int thread)
{
    pthread_mutex_t *mutex = mutexes[CHANGED ? 0 : thread];
    for (int i = 0; i < 2000; i++) {
        pthread_mutex_lock(mutex);
        study_format(3);
        pthread_mutex_unlock(mutex);
    }
}

CHANGE(locks, one_lock_for_both, .waits = true)
{
    study_run_two_threads(format_under_lock);
    return 0;
}

static void open_serialised(void)
{
    job_sqlite_open(CHANGED ? SQLITE_OPEN_FULLMUTEX : SQLITE_OPEN_NOMUTEX, false, "");
}

CHANGE(locks, sqlite_full_mutex, .set_up = open_serialised, .library = "SQLite")
{
    return job_sqlite_find(7, false);
}
