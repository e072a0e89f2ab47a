/* The main of a Google Benchmark suite that has none. */
#include <tally/gbench.h>

int main(int argc, char **argv)
{
    return tally_gbench_main(argc, argv);
}
