/* A server that does as each line of its input says, and answers with its pid once it has. */
#include "scene.h"
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BLOCKS = 100, BLOCK_SIZE = 1000, CHILDREN = 40, INHERITED = 500, NS_PER_SESSION = 1000000 };

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static void *inherited[INHERITED];
static int to_orphan[2], from_orphan[2];

#define PHASE(name, times)                             \
    APART void name(void)                              \
    {                                                  \
        for (int i = 0; i < (times)*BLOCKS; i++) {     \
            CHECK(pthread_mutex_lock(&ledger) == 0);   \
            keep(malloc(BLOCK_SIZE));                  \
            CHECK(pthread_mutex_unlock(&ledger) == 0); \
        }                                              \
    }

PHASE(early, 1)
PHASE(within, 2)
PHASE(late, 4)

APART void spike(void)
{
    free(keep(malloc(64 << 20)));
}

APART void make_cache(void)
{
    keep(malloc(16 << 20));
}

APART void slow_hold(void)
{
    CHECK(pthread_mutex_lock(&ledger) == 0);
    usleep(200000);
    CHECK(pthread_mutex_unlock(&ledger) == 0);
}

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* It keeps pace with the clock, however seldom it is run, until the next order comes. */
APART void remember_sessions(void)
{
    long long start = now_ns(), made = 0;
    while (!poll(&(struct pollfd){0, POLLIN, 0}, 1, 5))
        for (; made < (now_ns() - start) / NS_PER_SESSION; made++)
            keep(malloc(BLOCK_SIZE));
}

APART void connection(void)
{
    CHECK(pthread_mutex_lock(&ledger) == 0);
    free(keep(malloc(1)));
    keep(malloc(BLOCK_SIZE));
    CHECK(pthread_mutex_unlock(&ledger) == 0);
}

APART void prepare(void)
{
    for (int i = 0; i < INHERITED; i++)
        inherited[i] = keep(malloc(1));
}

static void serve(void)
{
    for (int i = 0; i < CHILDREN; i++) {
        if (!fork()) {
            connection();
            for (int n = 0; n < INHERITED; n++)
                free(inherited[n]);
            _exit(0);
        }
        CHECK(wait(NULL) > 0);
    }
}

static void run_programs(void)
{
    for (int i = 0; i < CHILDREN / 4; i++) {
        if (!fork())
            _exit(execl("/proc/self/exe", "server", "connection", NULL));
        CHECK(wait(NULL) > 0);
    }
}

/* The grandchild runs no fork handlers, so it goes on writing to the journals of a parent that has
 * ended. */
static void leave_orphan(void)
{
    char go;
    CHECK(pipe(to_orphan) == 0 && pipe(from_orphan) == 0);
    if (!fork()) {
        connection();
        if (!_Fork()) {
            close(to_orphan[1]);
            CHECK(read(to_orphan[0], &go, 1) == 1);
            late();
            CHECK(write(from_orphan[1], "", 1) == 1);
        }
        _exit(0);
    }
    close(from_orphan[1]);
    CHECK(wait(NULL) > 0);
}

static void wake_orphan(void)
{
    char done;
    CHECK(write(to_orphan[1], "", 1) == 1 && read(from_orphan[0], &done, 1) == 1);
}

/* As servers do, it writes a title over its arguments and its environment. */
static char **words;

static void set_title(void)
{
    char *end = words[0];
    for (char **entry = environ; *entry; entry++) {
        end = *entry + strlen(*entry);
        *entry = strdup(*entry);
    }
    memset(words[0], 0, (size_t)(end - words[0]));
    strcpy(words[0], "srv");
}

int main(int argc, char **argv)
{
#define ORDER(name)      \
    {                    \
#name "\n", name \
    }
    static const struct {
        const char *line;
        void (*act)(void);
    } orders[] = {ORDER(early),
                  ORDER(within),
                  ORDER(late),
                  ORDER(spike),
                  ORDER(make_cache),
                  ORDER(slow_hold),
                  ORDER(prepare),
                  ORDER(serve),
                  ORDER(run_programs),
                  ORDER(leave_orphan),
                  ORDER(wake_orphan),
                  ORDER(set_title),
                  ORDER(remember_sessions)};
    SCENE(connection)
    words = argv;
    for (char line[32]; read(0, memset(line, 0, sizeof line), sizeof line - 1) > 0;) {
        for (size_t i = 0; i < sizeof orders / sizeof *orders; i++)
            if (strcmp(line, orders[i].line) == 0)
                orders[i].act();
        int length = snprintf(line, sizeof line, "%d\n", getpid());
        CHECK(write(1, line, (size_t)length) == length);
    }
}
