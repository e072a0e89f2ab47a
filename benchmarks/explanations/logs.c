/* A web server's log analyser, for `run` to plant regressions in. */
#include <ctype.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tally/bench.h>
#include <unistd.h>

/* Most functions are external, as they would be in a library. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { LINES = 400, BUCKETS = 256, LONGEST_PATH = 64, BUFFERED = 4096 };

typedef struct request {
    char path[LONGEST_PATH];
    unsigned status, bytes;
} request;

typedef struct page {
    struct page *next;
    char *path;
    unsigned hits, bytes;
} page;

typedef struct summary {
    page *buckets[BUCKETS];
    size_t count;
} summary;

typedef struct output {
    int fd;
    size_t used;
    char bytes[BUFFERED];
} output;

static unsigned long lines_seen;

static const char *parse_number(const char *at, unsigned *value)
{
    *value = 0;
    while (*at >= '0' && *at <= '9')
        *value = *value * 10 + (unsigned)(*at++ - '0');
    return at;
}

static void lower_case(char *text)
{
    size_t length = strlen(text);
    for (size_t i = 0; i < length; i++)
        text[i] = (char)tolower((unsigned char)text[i]);
}

const char *parse_line(const char *line, request *out)
{
    const char *path = strchr(line, ' ') + 1;
    size_t length = strcspn(path, " ");
    memcpy(out->path, path, length);
    out->path[length] = '\0';
    lower_case(out->path);
    const char *at = parse_number(path + length + 1, &out->status);
    at = parse_number(at + 1, &out->bytes);
    return at + 1;
}

static unsigned hash_path(const char *path)
{
    unsigned hash = 2166136261U;
    for (; *path; path++)
        hash = (hash ^ (unsigned char)*path) * 16777619U;
    return hash;
}

page *find_page(summary *all, const char *path)
{
    page **bucket = &all->buckets[hash_path(path) % BUCKETS];
    for (page *known = *bucket; known; known = known->next)
        if (strcmp(known->path, path) == 0)
            return known;
    page *added = malloc(sizeof *added);
    *added = (page){*bucket, strdup(path), 0, 0};
    all->count++;
    return *bucket = added;
}

void count_request(summary *all, const request *one)
{
    page *entry = find_page(all, one->path);
    entry->hits++;
    entry->bytes += one->bytes;
}

void read_log(summary *all, const char *log)
{
    while (*log) {
        request one;
        log = parse_line(log, &one);
        count_request(all, &one);
    }
}

static int by_hits(const void *left, const void *right)
{
    const page *a = *(page *const *)left, *b = *(page *const *)right;
    return (a->hits < b->hits) - (a->hits > b->hits);
}

page **rank_pages(const summary *all)
{
    page **ranked = malloc(all->count * sizeof(page *));
    size_t count = 0;
    for (size_t i = 0; i < BUCKETS; i++)
        for (page *entry = all->buckets[i]; entry; entry = entry->next)
            ranked[count++] = entry;
    qsort(ranked, count, sizeof(page *), by_hits);
    return ranked;
}

void flush_output(output *out)
{
    if (write(out->fd, out->bytes, out->used) < 0)
        abort();
    out->used = 0;
}

void print_page(output *out, const page *entry)
{
    if (out->used > BUFFERED - 2 * LONGEST_PATH)
        flush_output(out);
    out->used += (size_t)sprintf(out->bytes + out->used, "%s %u\n", entry->path, entry->hits);
}

void print_report(const summary *all, int fd)
{
    output out = {.fd = fd};
    page **ranked = rank_pages(all);
    for (size_t i = 0; i < all->count; i++)
        print_page(&out, ranked[i]);
    flush_output(&out);
    free(ranked);
}

void free_summary(summary *all)
{
    for (size_t i = 0; i < BUCKETS; i++) {
        for (page *entry = all->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            free(entry->path);
            free(entry);
        }
    }
}

TALLY_BENCH(analyse, b)
{
    static char log[LINES * 2 * LONGEST_PATH];
    char *end = log;
    for (unsigned i = 0; i < LINES; i++)
        end += sprintf(end, "GET /Catalogue/Item-%u/Details.html 200 %u\n", i * i % 211, i * 977);
    int fd = open("/dev/null", O_WRONLY);
    TALLY_LOOP(b) {
        summary all = {0};
        read_log(&all, log);
        print_report(&all, fd);
        free_summary(&all);
        tally_keep(lines_seen++);
    }
    close(fd);
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
