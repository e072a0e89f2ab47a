/* A host that knows nothing of tally, and takes SIGINT only if nobody has. With -DLINKED it is
 * linked with a library that has a span; otherwise it loads the one that its argument names. */
#include <dlfcn.h>
#include <signal.h>
#include <stddef.h>

void run(void);

static volatile sig_atomic_t caught;

static void note(int number)
{
    caught = number;
}

int main(int argc, char **argv)
{
    if (dlerror())
        return argc;
#ifdef LINKED
    run();
#else
    ((void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "run"))();
#endif
    void (*old)(int) = signal(SIGINT, note);
    if (old != SIG_DFL)
        signal(SIGINT, old);
    raise(SIGINT);
    return caught == SIGINT ? raise(SIGTERM) : 1;
}
