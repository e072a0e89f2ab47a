/* Spans on the real timer, with times on both sides of 64 ns, where the quick path divides. */
#include <tally/span.h>

int main(void)
{
    TALLY_SPAN("main");
    for (int i = 0; i < 320000; i++) {
        TALLY_SPAN("request");
        TALLY_SPAN("parse");
        for (volatile int left = i % 4 * 100; left; left--)
            continue;
    }
    for (int i = 0; i < 20; i++) {
        TALLY_SPAN("few");
    }
    return 0;
}
