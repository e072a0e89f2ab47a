#include "orders.h"
#include <stdio.h>
#include <tally/bench.h>

enum { ORDERS = 1000, LONGEST_ORDER = 32 };

TALLY_BENCH(total, b)
{
    static char json[ORDERS * LONGEST_ORDER];
    char *end = json;
    for (int i = 0; i < ORDERS; i++)
        end += sprintf(end, "%c{\"price\": %d.50}", i ? ',' : '[', i % 90);
    sprintf(end, "]");

    TALLY_LOOP(b) {
        double total = total_price(json);
        tally_keep(total);
    }
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
