/* What probes add, as a ratio to two bare reads of the processor's timer.
 *
 * usage: flow_cost CASE. Each round times a short batch of the probed work, of the same work
 * without probes, and of the reads. The median ratio is printed, so a change in the machine's speed
 * cancels. The time of some fixed work follows it. */
#include "../span/speed.h"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tally/flow.h>
#include <time.h>
#include <unistd.h>

enum { BATCH = 4096, ROUNDS = 41 };
#define REPEAT(name, body)                \
    static void name(void)                \
    {                                     \
        for (int i = 0; i < BATCH; i++) { \
            body;                         \
        }                                 \
    }

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static int (*libc_lock)(pthread_mutex_t *), (*libc_unlock)(pthread_mutex_t *);
static int (*libc_read)(pthread_rwlock_t *), (*libc_release)(pthread_rwlock_t *);
static pthread_mutex_t *buckets;
static tally_queue *queue;
static tally_task task;

static inline void read_timer(void)
{
#ifdef __x86_64__
    __asm__ volatile("rdtsc" ::: "rax", "rdx");
#else
    __asm__ volatile("mrs x9, cntvct_el0" ::: "x9");
#endif
}

REPEAT(nothing, __asm__ volatile(""))
REPEAT(bare, read_timer(); read_timer())
REPEAT(in_order, tally_queue_send(queue, 8); tally_queue_receive(queue))
REPEAT(stamped, tally_queue_receive_stamped(queue, tally_queue_send(queue, 8)))
REPEAT(plain_mutex, libc_lock(&mutex); libc_unlock(&mutex))
REPEAT(probed_mutex, tally_mutex_lock(&mutex); tally_mutex_unlock(&mutex))
REPEAT(hooked_mutex, pthread_mutex_lock(&mutex); pthread_mutex_unlock(&mutex))
REPEAT(plain_rwlock, libc_read(&rwlock); libc_release(&rwlock))
REPEAT(hooked_rwlock, pthread_rwlock_rdlock(&rwlock); pthread_rwlock_unlock(&rwlock))
REPEAT(plain_buckets, libc_lock(&buckets[i]); libc_unlock(&buckets[i]))
REPEAT(probed_buckets, tally_mutex_lock(&buckets[i]); tally_mutex_unlock(&buckets[i]))
REPEAT(probed_rwlock, tally_rwlock_rdlock(&rwlock); tally_rwlock_unlock(&rwlock))
REPEAT(switches, tally_task_resume(task); tally_task_suspend(task))
REPEAT(gauge, tally_gauge_set("level", i))

static double seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double each_ns(void (*batch)(void))
{
    double start = seconds(CLOCK_MONOTONIC);
    batch();
    return (seconds(CLOCK_MONOTONIC) - start) * 1e9 / BATCH;
}

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void compare(void (*probed)(void), void (*plain)(void))
{
    double ratios[ROUNDS], works[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        works[round] = each_ns(fixed_work);
        ratios[round] = (each_ns(probed) - each_ns(plain)) / each_ns(bare);
    }
    qsort(ratios, ROUNDS, sizeof *ratios, rising);
    qsort(works, ROUNDS, sizeof *works, rising);
    printf("%.3f %.3f\n", ratios[ROUNDS / 2], works[ROUNDS / 2]);
}

/* Prints the share of one processor that the snapshots' thread takes. That is what they slow the
 * host by when both have to run on the same one. */
static void host(void)
{
    double start = seconds(CLOCK_MONOTONIC), elapsed;
    double others = seconds(CLOCK_PROCESS_CPUTIME_ID) - seconds(CLOCK_THREAD_CPUTIME_ID);
    while ((elapsed = seconds(CLOCK_MONOTONIC) - start) < 4.1) {
        for (int i = 0; i < 50; i++) {
            char name[16];
            snprintf(name, sizeof name, "span %d", i);
            tally_span span = tally_span_begin(name);
            in_order();
            probed_mutex();
            tally_span_end(span);
        }
    }
    others = seconds(CLOCK_PROCESS_CPUTIME_ID) - seconds(CLOCK_THREAD_CPUTIME_ID) - others;
    printf("%f\n", others / elapsed);
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*probed)(void), (*plain)(void);
    } cases[] = {{"queue", in_order, nothing},
                 {"stamped", stamped, nothing},
                 {"mutex", probed_mutex, plain_mutex},
                 {"hooked", hooked_mutex, plain_mutex},
                 {"rwlock", probed_rwlock, plain_rwlock},
                 {"hooked-rwlock", hooked_rwlock, plain_rwlock},
                 {"buckets", probed_buckets, plain_buckets},
                 {"task", switches, nothing},
                 {"gauge", gauge, nothing}};
    void *libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
    pthread_t second; /* with one thread, glibc's mutexes skip their atomic instructions */
    if (argc != 2 || !libc || pthread_create(&second, NULL, idle, NULL) != 0)
        return 2;
    libc_lock = (int (*)(pthread_mutex_t *))dlsym(libc, "pthread_mutex_lock");
    libc_unlock = (int (*)(pthread_mutex_t *))dlsym(libc, "pthread_mutex_unlock");
    libc_read = (int (*)(pthread_rwlock_t *))dlsym(libc, "pthread_rwlock_rdlock");
    libc_release = (int (*)(pthread_rwlock_t *))dlsym(libc, "pthread_rwlock_unlock");
    if (!(buckets = calloc(BATCH, sizeof(pthread_mutex_t))))
        return 2;
    queue = tally_queue_open("queue", 0);
    task = tally_task_start("task");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            compare(cases[i].probed, cases[i].plain);
    if (strcmp(argv[1], "host") == 0)
        host();
    return 0;
}
