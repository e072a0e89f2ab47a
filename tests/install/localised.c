#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <tally/bench.h>

TALLY_BENCH(every_other, b)
{
    unsigned step = 0;
    TALLY_LOOP(b) {
        void *block = step++ % 2 ? malloc(1) : NULL;
        tally_keep(block);
        free(block);
    }
}

int main(int argc, char **argv)
{
    setlocale(LC_ALL, "");
    printf("%.1f\n", 0.5);
    int status = tally_bench_main(argc, argv);
    printf("%.1f\n", 0.5);
    return status;
}
