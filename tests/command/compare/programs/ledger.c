/* A benchmark, or with WHOLE a command, that each macro changes in one way. A comment marks each
 * line that a cause should give. */
#include <stdlib.h>
#include <string.h>
#include <tally/bench.h>

#ifdef RENAMED
#define checksum ledger_checksum
#define APART static inline __attribute__((always_inline))
#else
#define APART static __attribute__((noinline))
#endif

static volatile unsigned sink;

static __attribute__((noinline)) void checksum(void)
{
    for (int i = 0; i < 500; i++)
        sink++; /* summing */
}

APART void audit(void)
{
    for (int i = 0; i < 300; i++)
        sink--;
}

static __attribute__((noinline)) void post(const char *entry)
{
#ifdef COPIES
    char *copy = strdup(entry); /* copying */
    tally_keep(copy);
    free(copy); /* freeing */
#endif
    sink += (unsigned char)*entry;
}

static __attribute__((noinline)) void balance(void)
{
#ifdef REPEATS
    checksum(); /* repeating */
#endif
    sink++;
}

static __attribute__((noinline)) void close_books(void)
{
    for (int i = 0; i < 3; i++)
        checksum(); /* closing */
    audit();
    for (int i = 0; i < 7; i++)
        post("rent");
    balance();
    checksum();
    sink++;
}

#ifdef WHOLE
int main(void)
{
    close_books();
    return 0;
}
#else
TALLY_BENCH(month, b)
{
    TALLY_LOOP(b)
        close_books();
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
#endif
