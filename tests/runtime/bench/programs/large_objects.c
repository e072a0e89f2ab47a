/* The barriers on objects of many sizes, beside a loop that does nothing. Also compiled as C++. */
#include <tally/bench.h>

struct pair {
    long first, second;
};

struct page {
    char bytes[4096];
};

static struct {
    struct page pages[64];
    struct pair pair;
} book;

static const struct page fixed = {{1}};

#define REPEAT(name, barrier)          \
    TALLY_BENCH(name, b)               \
    {                                  \
        struct page local = {{2}};     \
        struct page *pointer = &local; \
        tally_opaque(pointer);         \
        TALLY_LOOP(b) {                \
            barrier;                   \
        }                              \
    }

REPEAT(nothing, (void)0)
REPEAT(keep_global, tally_keep(book))
REPEAT(keep_member, tally_keep(book.pages[3]))
REPEAT(keep_array, tally_keep(book.pages))
REPEAT(keep_pair, tally_keep(book.pair))
REPEAT(keep_constant, tally_keep(fixed))
REPEAT(keep_local, tally_keep(local))
REPEAT(keep_through_pointer, tally_keep(*pointer))
REPEAT(opaque_global, tally_opaque(book))
REPEAT(opaque_array, tally_opaque(book.pages))
REPEAT(opaque_local, tally_opaque(local))

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
