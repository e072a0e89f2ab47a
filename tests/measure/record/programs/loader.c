/* Loads the library that its second argument names, in various ways. */
#include "scene.h"
#include <dlfcn.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <unistd.h>

static char **words;

APART void *given(void)
{
    return keep(malloc(100));
}

static void swap_with(void *library, void *block)
{
    CHECK(library);
    ((void (*)(void *))dlsym(library, "swap"))(block);
}

APART void deep(void)
{
    swap_with(dlopen(words[2], RTLD_LAZY | RTLD_DEEPBIND), given());
}

APART void deep_now(void)
{
    swap_with(dlopen(words[2], RTLD_NOW | RTLD_DEEPBIND), given());
}

APART void apart(void)
{
    swap_with(dlmopen(LM_ID_NEWLM, words[2], RTLD_NOW), NULL);
}

APART void plainly(void)
{
    swap_with(dlopen(words[2], RTLD_NOW), NULL);
}

APART void lazily(void)
{
    for (int i = 2; words[i]; i++)
        swap_with(dlopen(words[i], RTLD_LAZY), NULL);
}

/* As Python's ctypes does. */
APART void by_handle(void)
{
    ((void (*)(void *))dlsym(dlopen("libc.so.6", RTLD_LAZY), "free"))(given());
}

APART void by_version(void)
{
    void (*release)(void *) = NULL;
    for (const char *const *version = (const char *[]){"GLIBC_2.2.5", "GLIBC_2.17"}; !release;)
        release = (void (*)(void *))dlvsym(dlopen("libc.so.6", RTLD_LAZY), "free", *version++);
    for (int i = 0; i < 10; i++)
        release(given());
}

/* Both answers depend on who the loader thinks is asking. */
APART void from_the_caller(void)
{
    void *library = dlopen("library", RTLD_NOW | RTLD_GLOBAL); /* by this program's RUNPATH */
    CHECK(library);
    CHECK(!((int (*)(void))dlsym(library, "finds_itself_next"))());
    CHECK(dlsym(RTLD_NEXT, "swap") == dlsym(library, "swap"));
    CHECK(!dlerror() && !dlsym(RTLD_DEFAULT, "mallocx") && dlerror());
}

static void copy_over(const char *from, const char *to)
{
    static char bytes[1 << 20];
    FILE *in = fopen(from, "r"), *out = fopen(to, "w");
    CHECK(in && out && fwrite(bytes, 1, fread(bytes, 1, sizeof bytes, in), out));
    CHECK(fclose(in) == 0 && fclose(out) == 0);
}

/* Each plug-in in turn is written to one path, and deleted before it first runs. */
APART void reloads(void)
{
    for (int i = 2; words[i]; i++) {
        copy_over(words[i], "hot.so");
        void *plugin = dlopen("./hot.so", RTLD_NOW);
        CHECK(plugin && unlink("hot.so") == 0);
        ((void (*)(void))dlsym(plugin, "enter"))();
        dlclose(plugin);
    }
}

/* A sampler outside the process opens files in the order of their mapping. So once it has opened a
 * new one, it has dealt with all the earlier ones. */
static void wait_for_sampler(void)
{
    char name[] = "marker-XXXXXX";
    struct inotify_event event;
    int marker = mkstemp(name), watcher = inotify_init();
    CHECK(marker >= 0 && inotify_add_watch(watcher, name, IN_OPEN) >= 0);
    CHECK(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, marker, 0) != MAP_FAILED);
    CHECK(read(watcher, &event, sizeof event) > 0);
    CHECK(close(watcher) == 0 && close(marker) == 0);
}

/* Each word is an order, or else a plug-in to write to one path and load from there. */
APART void obeys(void)
{
    void *plugin = NULL;
    for (char **word = words + 2; *word; word++) {
        if (strcmp(*word, "wait") == 0) {
            wait_for_sampler();
        } else if (strcmp(*word, "delete") == 0) {
            CHECK(unlink("hot.so") == 0);
        } else if (strcmp(*word, "stop-tally") == 0) {
            CHECK(kill(getppid(), SIGSTOP) == 0);
        } else if (strcmp(*word, "resume-tally") == 0) {
            CHECK(kill(getppid(), SIGCONT) == 0);
        } else if (strcmp(*word, "run") == 0) {
            CHECK(plugin);
            ((void (*)(void))dlsym(plugin, "enter"))();
            dlclose(plugin);
            plugin = NULL;
        } else {
            copy_over(*word, "hot.so");
            plugin = dlopen("./hot.so", RTLD_NOW);
        }
    }
}

int main(int argc, char **argv)
{
    words = argv;
    SCENE(deep)
    SCENE(deep_now)
    SCENE(apart)
    SCENE(plainly)
    SCENE(lazily)
    SCENE(by_handle)
    SCENE(by_version)
    SCENE(from_the_caller)
    SCENE(reloads)
    SCENE(obeys)
    return 2;
}
