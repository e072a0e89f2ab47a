/* A benchmark with a span, compiled against the first release's headers and today's. */
#include <tally/tally.h>

TALLY_BENCH(spanned, b)
{
    TALLY_LOOP(b) {
        TALLY_SPAN("step");
    }
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
