#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tally/bench.h>

TALLY_BENCH(format, b)
{
    char text[32];
    double value = 3.14159;
    TALLY_LOOP(b) {
        tally_opaque(value);
        tally_keep(snprintf(text, sizeof text, "%g", value));
    }
}

TALLY_BENCH(copy, b)
{
    const char *text = "a short string";
    TALLY_LOOP(b) {
        tally_opaque(text);
        char *copy = strdup(text);
        tally_keep(copy);
        free(copy);
    }
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
