/* Benchmarks that close every descriptor, or put a file of their own on every number. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <tally/bench.h>
#include <unistd.h>

enum { FIRST = 3, LAST = 100 };

static void close_all(void)
{
    for (int fd = FIRST; fd <= LAST; fd++)
        close(fd);
}

TALLY_BENCH(closes_in_each_step, b)
{
    TALLY_LOOP(b)
        close_all();
}

TALLY_BENCH(reuses, b)
{
    int file = open("own-file", O_RDWR | O_CLOEXEC);
    for (int fd = FIRST; fd <= LAST; fd++)
        dup2(file, fd);
    TALLY_LOOP(b) {
        void *block = malloc(24);
        tally_keep(block);
        free(block);
    }
    for (int fd = FIRST; fd <= LAST; fd++)
        if (lseek(fd, 0, SEEK_CUR) != 0)
            tally_fail(b, "descriptor %d was read, written or closed", fd);
    close_all();
}

int main(int argc, char **argv)
{
    if (getenv("CLOSES_IN_MAIN"))
        close_all();
    return tally_bench_main(argc, argv);
}
