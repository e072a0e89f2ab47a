/* Locks on the real clock. With -DTALLY_DISABLE it is a plain pthread program. */
#include "runtime/span/programs/cases.h"
#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <tally/flow.h>

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t config_lock = PTHREAD_RWLOCK_INITIALIZER;
static sem_t go, done;
static _Atomic int waiter_id;
static uint64_t waited;

static void await_sleep(int id)
{
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", id);
    while (state != 'S') {
        FILE *file = fopen(path, "r");
        CHECK(file && fscanf(file, "%*d %*s %c", &state) == 1);
        fclose(file);
    }
}

static void *waiter(void *unused)
{
    pthread_setname_np(pthread_self(), "waiter");
    for (int i = 0; i < 5; i++) {
        sem_wait(&go);
        TALLY_SPAN("lookup");
        CHECK(tally_mutex_trylock(&table_lock) == EBUSY);
        uint64_t start = now_ns();
        waiter_id = gettid();
        CHECK(tally_mutex_lock(&table_lock) == 0);
        waited += now_ns() - start;
        CHECK(tally_mutex_unlock(&table_lock) == 0);
        sem_post(&done);
    }
    return unused;
}

/* Prints what was waited, and bounds on what was held. */
static void contention(void)
{
    pthread_t thread;
    uint64_t slept = 0, whole = now_ns();
    sem_init(&go, 0, 0);
    sem_init(&done, 0, 0);
    CHECK(pthread_create(&thread, NULL, waiter, NULL) == 0);
    for (int i = 0; i < 5; i++) {
        tally_mutex_lock(&table_lock);
        waiter_id = 0;
        sem_post(&go);
        while (!waiter_id)
            usleep(100);
        await_sleep(waiter_id);
        uint64_t start = now_ns();
        usleep(10000);
        slept += now_ns() - start;
        tally_mutex_unlock(&table_lock);
        sem_wait(&done);
    }
    pthread_join(thread, NULL);
    printf("[%lu, %lu, %lu]", slept, waited, now_ns() - whole);
}

static struct timespec in_ms(long ms)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    long ns = time.tv_nsec + ms * 1000000;
    return (struct timespec){time.tv_sec + ns / 1000000000, ns % 1000000000};
}

NOINLINE static void use_on_heap(pthread_mutex_t *bucket)
{
    CHECK(tally_mutex_lock(bucket) == 0);
    CHECK(tally_mutex_unlock(bucket) == 0);
}

/* Prints the time that was spent outside the condition wait, at most. */
static void kinds(void)
{
    static pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    static pthread_mutex_t nested = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    errno = EDOM;
    tally_mutex_lock(&table_lock);
    struct timespec deadline = in_ms(300);
    CHECK(tally_cond_timedwait(&never, &table_lock, &deadline) == ETIMEDOUT);
    tally_mutex_unlock(&table_lock);
    CHECK(tally_mutex_lock(&checked) == 0);
    CHECK(tally_mutex_lock(&checked) == EDEADLK);
    CHECK(tally_mutex_lock(&nested) == 0 && tally_mutex_lock(&nested) == 0);
    CHECK(tally_mutex_unlock(&checked) == 0);
    CHECK(tally_mutex_unlock(&checked) == EPERM);
    CHECK(tally_mutex_unlock(&nested) == 0 && tally_mutex_unlock(&nested) == 0);
    CHECK(tally_rwlock_rdlock(&config_lock) == 0 && tally_rwlock_tryrdlock(&config_lock) == 0);
    deadline = in_ms(2);
    CHECK(tally_rwlock_timedwrlock(&config_lock, &deadline) == ETIMEDOUT);
    CHECK(tally_rwlock_unlock(&config_lock) == 0 && tally_rwlock_unlock(&config_lock) == 0);
    CHECK(tally_rwlock_wrlock(&config_lock) == 0 && tally_rwlock_unlock(&config_lock) == 0);
    pthread_mutex_t *buckets = calloc(1000, sizeof(pthread_mutex_t));
    for (int i = 0; buckets && i < 1000; i++)
        use_on_heap(&buckets[i]);
    free(buckets);
    CHECK(errno == EDOM);
}

static void release_table(void *unused)
{
    (void)unused;
    tally_mutex_unlock(&table_lock);
}

static void *wait_for_ever(void *unused)
{
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    tally_mutex_lock(&table_lock);
    pthread_cleanup_push(release_table, NULL);
    waiter_id = gettid();
    while (tally_cond_wait(&never, &table_lock) == 0)
        continue;
    pthread_cleanup_pop(1);
    return unused;
}

static void cancelled(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, wait_for_ever, NULL) == 0);
    while (!waiter_id)
        usleep(100);
    usleep(300000);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(pthread_mutex_trylock(&table_lock) == 0);
}

static void waits_while_stopped(void)
{
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    tally_mutex_lock(&table_lock);
    tally_spans_stop();
    for (int i = 0; i < 10; i++)
        CHECK(tally_cond_timedwait(&never, &table_lock, &(struct timespec){0}) == ETIMEDOUT);
    tally_spans_start();
    tally_mutex_unlock(&table_lock);
}

static void *die_holding(void *mutex)
{
    CHECK(tally_mutex_lock(mutex) == 0);
    return NULL;
}

static void beyond_recovery(void)
{
    pthread_mutex_t robust;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    on_thread(die_holding, &robust);
    CHECK(tally_mutex_lock(&robust) == EOWNERDEAD && tally_mutex_unlock(&robust) == 0);
    alarm(20);
    for (int i = 0; i < 3; i++)
        CHECK(tally_mutex_lock(&robust) == ENOTRECOVERABLE);
}

static void *get_stuck(void *unused)
{
    waiter_id = gettid();
    tally_mutex_lock(&table_lock);
    return unused;
}

static void stuck(void)
{
    pthread_t thread;
    tally_mutex_lock(&table_lock);
    CHECK(pthread_create(&thread, NULL, get_stuck, NULL) == 0);
    while (!waiter_id)
        usleep(100);
    await_sleep(waiter_id);
    usleep(500000);
}

static void abrupt_end(void)
{
    struct sigaction old;
    tally_mutex_lock(&table_lock);
    CHECK(sigaction(SIGTERM, NULL, &old) == 0 && old.sa_handler == SIG_DFL);
    _exit(3);
}

static void lock_at_the_end(void *unused)
{
    (void)unused;
    use_on_heap(&table_lock);
}

static void *burn(void *unused)
{
    pthread_key_t key;
    struct timespec cpu = {0};
    struct rusage usage;
    pthread_setname_np(pthread_self(), "burner");
    tally_gauge_set("started", 1);
    CHECK(pthread_key_create(&key, lock_at_the_end) == 0 && pthread_setspecific(key, "") == 0);
    void *volatile block = malloc(5000);
    free(block);
    for (int i = 0; i < 20; i++)
        usleep(100);
    while (cpu.tv_nsec < 100000000)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    getrusage(RUSAGE_THREAD, &usage);
    printf("[%ld, %ld]", cpu.tv_nsec, usage.ru_nvcsw);
    return unused;
}

static void threads(void)
{
    static volatile char large[16 << 20];
    for (size_t i = 0; i < sizeof large; i += 4096)
        large[i] = 1;
    printf(" "); /* makes the buffer on this thread */
    on_thread(burn, NULL);
}

enum { STORMERS = 4, TURNS = 3000 };
static tally_task passed[STORMERS * TURNS];
static tally_queue *passing;
static int sent, taken;

static void *stormer(void *unused)
{
    for (int i = 0; i < TURNS; i++) {
        tally_task task = tally_task_start("passed");
        tally_task_resume(task);
        tally_span_begin("carried");
        tally_task_suspend(task);
        tally_mutex_lock(&table_lock);
        passed[sent++] = task;
        tally_queue_send(passing, 1);
        tally_mutex_unlock(&table_lock);
        tally_queue_notef(passing, "%d", i);
        tally_gauge_add("sum", 1);
        tally_slot_setf("latest", "%d", i);
        tally_rwlock_rdlock(&config_lock);
        tally_rwlock_unlock(&config_lock);
        tally_mutex_lock(&table_lock);
        task = passed[taken++];
        tally_queue_receive(passing);
        tally_mutex_unlock(&table_lock);
        TALLY_TASK_RUN(task);
        tally_task_finish(task);
    }
    return unused;
}

static void storm(void)
{
    pthread_t all[STORMERS];
    passing = tally_queue_open("passing", 0);
    for (int i = 0; i < STORMERS; i++)
        CHECK(pthread_create(&all[i], NULL, stormer, NULL) == 0);
    for (int i = 0; i < 10; i++)
        CHECK(tally_spans_snapshot("/dev/null", NULL) == 0);
    for (int i = 0; i < STORMERS; i++)
        pthread_join(all[i], NULL);
}

MAIN(CASE(contention), CASE(kinds), CASE(cancelled), CASE(beyond_recovery), CASE(stuck),
     CASE(abrupt_end), CASE(threads), CASE(storm), CASE(waits_while_stopped))
