/* A pipeline of threads with a bottleneck: read -> parse -> enrich (two threads) -> write.
 *
 * `enrich` makes a slow look-up while it holds `cache_lock`, so its second thread is no help. The
 * queue before it fills, and that in turn fills the one before `parse`.
 *
 * usage: pipeline [ITEMS] */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <tally/flow.h>
#include <time.h>

enum { CAPACITY = 32, ENRICHERS = 2 };

typedef struct record {
    tally_task task;
    unsigned long number, digest;
} record;

typedef struct channel {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    record *items[CAPACITY];
    unsigned long head, tail;
    int senders;
    tally_queue *probe;
} channel;

static channel raw, parsed, enriched;
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;

static void channel_open(channel *c, const char *name, int senders)
{
    *c = (channel){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .senders = senders,
                   .probe = tally_queue_open(name, CAPACITY)};
}

static void channel_send(channel *c, record *item)
{
    tally_mutex_lock(&c->lock);
    if (c->tail - c->head == CAPACITY) {
        tally_stamp since = tally_stamp_now();
        while (c->tail - c->head == CAPACITY)
            tally_cond_wait(&c->changed, &c->lock);
        tally_queue_blocked(c->probe, since);
    }
    c->items[c->tail++ % CAPACITY] = item;
    tally_queue_send(c->probe, sizeof *item);
    tally_queue_notef(c->probe, "record %lu", item->number);
    tally_mutex_unlock(&c->lock);
    pthread_cond_broadcast(&c->changed);
}

/* NULL once every sender has gone. */
static record *channel_receive(channel *c)
{
    tally_mutex_lock(&c->lock);
    if (c->head == c->tail && c->senders) {
        tally_stamp since = tally_stamp_now();
        while (c->head == c->tail && c->senders)
            tally_cond_wait(&c->changed, &c->lock);
        tally_queue_starved(c->probe, since);
    }
    record *item = c->head == c->tail ? NULL : c->items[c->head++ % CAPACITY];
    if (item)
        tally_queue_receive(c->probe);
    tally_mutex_unlock(&c->lock);
    pthread_cond_broadcast(&c->changed);
    return item;
}

static void channel_leave(channel *c)
{
    tally_mutex_lock(&c->lock);
    if (--c->senders == 0)
        tally_queue_close(c->probe);
    tally_mutex_unlock(&c->lock);
    pthread_cond_broadcast(&c->changed);
}

static void parse(record *item)
{
    TALLY_TASK_RUN(item->task);
    TALLY_FUNCTION();
    for (int i = 0; i < 5000; i++)
        item->digest = item->digest * 31 + item->number;
}

static void enrich(record *item)
{
    TALLY_TASK_RUN(item->task);
    TALLY_FUNCTION();
    tally_span_notef("record %lu", item->number);
    tally_mutex_lock(&cache_lock);
    nanosleep(&(struct timespec){.tv_nsec = 300000}, NULL);
    tally_mutex_unlock(&cache_lock);
}

typedef struct stage {
    const char *name;
    channel *from, *to;
    void (*work)(record *item);
    pthread_t thread;
} stage;

static void name_this_thread(const char *name)
{
#ifdef __APPLE__
    pthread_setname_np(name);
#else
    pthread_setname_np(pthread_self(), name);
#endif
}

static void *run_stage(void *argument)
{
    const stage *s = argument;
    name_this_thread(s->name);
    for (record *item; (item = channel_receive(s->from));) {
        s->work(item);
        channel_send(s->to, item);
    }
    channel_leave(s->to);
    return NULL;
}

static void *read_records(void *count)
{
    name_this_thread("reader");
    for (unsigned long i = 0; i < *(unsigned long *)count; i++) {
        record *item = malloc(sizeof *item);
        if (!item)
            break;
        *item = (record){.task = tally_task_start("record"), .number = i};
        tally_gauge_add("in flight", 1);
        channel_send(&raw, item);
    }
    channel_leave(&raw);
    return NULL;
}

int main(int argc, char **argv)
{
    unsigned long count = argc > 1 ? strtoul(argv[1], NULL, 10) : 2000, digest = 0;
    channel_open(&raw, "raw", 1);
    channel_open(&parsed, "parsed", 1);
    channel_open(&enriched, "enriched", ENRICHERS);
    stage stages[1 + ENRICHERS] = {{"parser", &raw, &parsed, .work = parse}};
    for (int i = 1; i <= ENRICHERS; i++)
        stages[i] = (stage){"enricher", &parsed, &enriched, .work = enrich};
    pthread_t reader;
    bool failed = pthread_create(&reader, NULL, read_records, &count);
    for (int i = 0; i <= ENRICHERS; i++)
        failed |= pthread_create(&stages[i].thread, NULL, run_stage, &stages[i]) != 0;
    if (failed)
        return 1;
    for (record *item; (item = channel_receive(&enriched)); free(item)) {
        digest ^= item->digest;
        tally_task_finish(item->task);
        tally_gauge_add("in flight", -1);
        tally_slot_setf("last written", "record %lu", item->number);
    }
    pthread_join(reader, NULL);
    for (int i = 0; i <= ENRICHERS; i++)
        pthread_join(stages[i].thread, NULL);
    printf("%lu records, digest %lx\n", count, digest);
    return 0;
}
