/* Loads the plug-in that PLUGIN names, uses it, unloads it, and then does all that might call it.
 */
#include "runtime/span/programs/cases.h"
#include <dlfcn.h>
#include <signal.h>
#include <sys/wait.h>

static void (*run)(void);
static pthread_barrier_t step;

static void *load(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin && (run = (void (*)(void))dlsym(plugin, "run")));
    return plugin;
}

static void unload(void *plugin, const char *path)
{
    CHECK(dlclose(plugin) == 0 && !dlopen(path, RTLD_NOW | RTLD_NOLOAD));
}

static void *outlive_the_plugin(void *unused)
{
    run();
    pthread_barrier_wait(&step);
    pthread_barrier_wait(&step);
    return unused;
}

static void check_default(int number)
{
    struct sigaction now;
    CHECK(sigaction(number, NULL, &now) == 0 && now.sa_handler == SIG_DFL);
}

static void everything_after(void)
{
    pthread_t thread;
    int status;
    void *plugin = load(getenv("PLUGIN"));
    pthread_barrier_init(&step, NULL, 2);
    CHECK(pthread_create(&thread, NULL, outlive_the_plugin, NULL) == 0);
    pthread_barrier_wait(&step);
    run();
    check_default(SIGTERM); /* or the host could keep our handler's address */
    unload(plugin, getenv("PLUGIN"));
    pthread_barrier_wait(&step);
    pthread_join(thread, NULL);
    check_default(SIGUSR1);
    if (fork() == 0)
        exit(0);
    CHECK(wait(&status) > 0 && status == 0);
    while (status_of("Threads:") > 1)
        usleep(1000);
}

/* Prints how many descriptors and KiB of address space the last 20 loads have left behind. */
static void many_times(void)
{
    long size = 0;
    for (int i = 0; i < 21; i++) {
        void *plugin = load(getenv("PLUGIN"));
        run();
        unload(plugin, getenv("PLUGIN"));
        size = size ? size : status_of("VmSize:");
    }
    pthread_key_t key;
    CHECK(pthread_key_create(&key, NULL) == 0);
    printf("{\"next key\": %u, \"KiB\": %ld}\n", key, (status_of("VmSize:") - size) / 20);
}

/* The second takes the place of the first, in memory and on disk. */
static void one_after_another(void)
{
    const char *path = getenv("PLUGIN");
    void *plugin = load(path);
    void (*first)(void) = run;
    run();
    unload(plugin, path);
    CHECK(rename(getenv("OTHER"), path) == 0);
    load(path);
    CHECK(run == first);
    run();
    run();
}

static void replaced_before_its_first_call(void)
{
    load(getenv("PLUGIN"));
    CHECK(rename(getenv("OTHER"), getenv("PLUGIN")) == 0);
    run();
}

static void after_chdir(void)
{
    load(getenv("PLUGIN"));
    CHECK(chdir("/") == 0);
    run();
}

MAIN(CASE(everything_after), CASE(many_times), CASE(one_after_another),
     CASE(replaced_before_its_first_call), CASE(after_chdir))
