/* The share of its time that a thread loses to short interruptions, seen as gaps between readings
 * of the clock. Under `tally record --cpu`, the rise in that share is the cost of sampling. */
#include "median.h"
#include <stdio.h>

enum { SLICES = 101 };

int main(void)
{
    double shares[SLICES];
    for (int i = 0; i < SLICES; i++) {
        double start = seconds(), latest = start, lost = 0;
        while (latest - start < 0.01) {
            double now = seconds();
            lost += now - latest > 5e-7 && now - latest < 5e-4 ? now - latest : 0;
            latest = now;
        }
        shares[i] = lost / (latest - start);
    }
    printf("%.2f%% of the time lost\n", 100 * median(shares, SLICES));
    return 0;
}
