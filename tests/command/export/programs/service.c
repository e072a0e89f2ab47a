/* usage: service MICROSECONDS [REQUESTS]
 * Handles requests that each take at least that long; without a count, until its input ends. */
#include <poll.h>
#include <stdlib.h>
#include <tally/span.h>
#include <time.h>

static void *volatile reply;

static __attribute__((noinline)) void make_reply(void)
{
    TALLY_SPAN("reply");
    reply = malloc(1000);
    free(reply);
}

static void handle(long microseconds)
{
    TALLY_SPAN("request");
    {
        TALLY_SPAN("wait");
        nanosleep(&(struct timespec){.tv_nsec = 1000 * microseconds}, NULL);
    }
    make_reply();
}

int main(int argc, char **argv)
{
    long left = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    struct pollfd input = {.events = POLLIN};
    while (argc > 2 ? left-- > 0 : argc > 1 && poll(&input, 1, 0) == 0)
        handle(strtol(argv[1], NULL, 10));
    return 0;
}
