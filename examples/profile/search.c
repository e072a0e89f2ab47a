/* A small search engine, profiled with spans. It indexes some documents, then answers queries on
 * two threads. A few queries are far slower than the rest; the profile tells which, and why.
 *
 *     cc -O2 -D_GNU_SOURCE -pthread search.c $(pkg-config --cflags --libs tally-heap) -o search
 *     ./search
 *     TALLY_METRICS=allocs TALLY_OUT=run.json ./search
 *     tally report run.json --focus query --calls
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tally/span.h>

enum { DOCUMENTS = 4000, WORDS_EACH = 120, VOCABULARY = 20000, QUERIES = 2000, WORKERS = 2 };

typedef struct hit {
    int document, score;
} hit;

typedef struct hits {
    hit *items;
    size_t count, capacity;
} hits;

static hits postings[VOCABULARY];

static void add_hit(hits *list, int document, int score)
{
    if (list->count && list->items[list->count - 1].document == document) {
        list->items[list->count - 1].score += score;
        return;
    }
    if (list->count == list->capacity) {
        list->capacity = list->capacity ? 2 * list->capacity : 4;
        hit *wider = realloc(list->items, list->capacity * sizeof *wider);
        if (!wider)
            abort();
        list->items = wider;
    }
    list->items[list->count++] = (hit){document, score};
}

/* As in real text, a few words are very common. */
static int random_word(unsigned *seed)
{
    double x = rand_r(seed) / (RAND_MAX + 1.0);
    return (int)(x * x * x * VOCABULARY);
}

static void fetch(char *text, size_t size, unsigned *seed)
{
    TALLY_FUNCTION();
    for (size_t i = 0, at = 0; i < WORDS_EACH; i++)
        at += (size_t)snprintf(text + at, size - at, "w%d ", random_word(seed));
}

static size_t tokenize(const char *text, int *words)
{
    TALLY_FUNCTION();
    size_t count = 0;
    for (; (text = strchr(text, 'w')); text++)
        words[count++] = (int)strtol(text + 1, NULL, 10);
    return count;
}

static void build_index(void)
{
    TALLY_FUNCTION();
    unsigned seed = 1;
    for (int document = 0; document < DOCUMENTS; document++) {
        char text[WORDS_EACH * 8];
        int words[WORDS_EACH];
        fetch(text, sizeof text, &seed);
        size_t count = tokenize(text, words);
        TALLY_SPAN("insert");
        for (size_t i = 0; i < count; i++)
            add_hit(&postings[words[i]], document, 1);
    }
}

static void merge(hits *found, const hits *more)
{
    TALLY_FUNCTION();
    hits both = {0};
    for (size_t a = 0, b = 0; a < found->count || b < more->count;) {
        int from_found = b == more->count ||
                         (a < found->count && found->items[a].document < more->items[b].document);
        hit next = from_found ? found->items[a++] : more->items[b++];
        add_hit(&both, next.document, next.score);
    }
    free(found->items);
    *found = both;
}

static int by_score(const void *a, const void *b)
{
    return ((const hit *)b)->score - ((const hit *)a)->score;
}

static void rank(hits *found)
{
    TALLY_FUNCTION();
    if (found->count)
        qsort(found->items, found->count, sizeof(hit), by_score);
}

static size_t query(const char *text)
{
    TALLY_FUNCTION();
    tally_span_note(text);
    int words[2];
    hits found = {0};
    for (size_t i = 0, count = tokenize(text, words); i < count; i++)
        merge(&found, &postings[words[i]]);
    rank(&found);
    free(found.items);
    return found.count;
}

typedef struct worker {
    pthread_t thread;
    unsigned seed;
    size_t found;
} worker;

static void name_this_thread(const char *name)
{
#ifdef __APPLE__
    pthread_setname_np(name);
#else
    pthread_setname_np(pthread_self(), name);
#endif
}

static void *serve(void *argument)
{
    worker *self = argument;
    name_this_thread("worker");
    for (int i = 0; i < QUERIES; i++) {
        char text[32];
        int first = random_word(&self->seed);
        snprintf(text, sizeof text, "w%d w%d", first, random_word(&self->seed));
        self->found += query(text);
    }
    return NULL;
}

int main(void)
{
    build_index();
    worker workers[WORKERS];
    size_t found = 0;
    for (unsigned i = 0; i < WORKERS; i++) {
        workers[i] = (worker){.seed = 2 + i};
        if (pthread_create(&workers[i].thread, NULL, serve, &workers[i]) != 0)
            abort();
    }
    for (unsigned i = 0; i < WORKERS; i++) {
        pthread_join(workers[i].thread, NULL);
        found += workers[i].found;
    }
    printf("%d queries found %zu documents\n", WORKERS * QUERIES, found);
    return 0;
}
