// Makes known calls to the malloc family and to new, and prints what a meter saw of each scene.
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <new>
#include <pthread.h>
#include <sys/wait.h>
#include <tally/tally.h>
#include <unistd.h>

static volatile size_t too_much = SIZE_MAX / 2;
static void *early;

template <class T> static T *kept(T *block)
{
    tally_opaque(block);
    return block;
}

static void check(bool good)
{
    if (!good)
        abort();
}

struct alignas(256) Aligned {
    char bytes[256];
};

static void plain()
{
    void *a = kept(malloc(100)), *b = kept(calloc(3, 10)), *c = kept(strdup("123456"));
    free(a), free(b), free(c), free(kept<void>(nullptr));
}

static void aligned()
{
    void *blocks[] = {aligned_alloc(64, 128), memalign(32, 40), valloc(50), nullptr};
    check(posix_memalign(&blocks[3], 64, 70) == 0);
    delete kept(new Aligned);
    for (void *block : blocks)
        free(kept(block));
}

static void whole_pages()
{
    free(kept(pvalloc(60)));
}

static void grown()
{
    void *block = kept(realloc(kept<void>(nullptr), 10));
    block = kept(realloc(block, 100000));
    block = kept(reallocarray(block, 5, 4));
    free(block);
}

static void refused()
{
    void *block = kept(malloc(8)), *none = nullptr;
    check(!kept(malloc(too_much)) && !kept(calloc(too_much, 4)));
    check(!kept(realloc(kept(block), too_much)) && !kept(reallocarray(kept(block), too_much, 4)));
    check(posix_memalign(&none, 3, 8) == EINVAL);
    free(block);
}

static void operators()
{
    delete kept(new int);
    delete[] kept(new char[30]);
    delete kept(new (std::nothrow) long);
    delete[] kept(new (std::nothrow) Aligned[2]);
}

static void *churn(void *)
{
    for (int i = 0; i < 1000; i++)
        free(kept(malloc(16)));
    return nullptr;
}

static void threads()
{
    for (int round = 0; round < 25; round++) {
        pthread_t all[4];
        for (pthread_t &thread : all)
            pthread_create(&thread, nullptr, churn, nullptr);
        for (pthread_t thread : all)
            pthread_join(thread, nullptr);
    }
}

static void old_block()
{
    pthread_t thread;
    auto release = [](void *block) -> void * { return free(block), nullptr; };
    pthread_create(&thread, nullptr, release, early);
    pthread_join(thread, nullptr);
    free(kept(malloc(5)));
}

static void nothing()
{
}

static void scene(const char *name, void (*play)(), unsigned flags = TALLY_ALL_THREADS)
{
    tally_meter *meter =
        tally_meter_open("allocs,alloc-bytes,frees,freed-bytes,peak-bytes", flags, nullptr);
    tally_value values[5];
    errno = 0;
    play();
    check(errno == 0 || play == refused);
    tally_meter_read(meter, values, 5);
    printf("%s", name);
    for (int i = 0; i < 5; i++) {
        if (values[i].quality == TALLY_MISSING)
            printf("|%s", tally_meter_why(meter, i));
        else
            printf("|%llu", (unsigned long long)values[i].value);
    }
    puts("");
    tally_meter_close(meter);
}

static void throws_when_memory_runs_out()
{
    static int handled;
    std::set_new_handler([] { handled++, std::set_new_handler(nullptr); });
    try {
        delete[] kept(new char[too_much]);
    } catch (const std::bad_alloc &) {
        handled++;
    }
    check(handled == 2 && !kept(new (std::nothrow) char[too_much]));
}

int main(int argc, char **argv)
{
    const char *extras = argc > 1 ? argv[1] : "";
    early = kept(malloc(777));
    threads(); // so that later threads reuse these stacks, and allocate nothing of libc's
    if (strstr(extras, "throw"))
        throws_when_memory_runs_out();
    if (strstr(extras, "pvalloc"))
        scene("pvalloc", whole_pages);
    if (strstr(extras, "refused"))
        scene("refused", refused);
    scene("nothing", nothing);
    scene("plain", plain);
    scene("aligned", aligned);
    scene("grown", grown);
    scene("operators", operators);
    scene("threads", threads);
    scene("this thread", threads, 0);
    scene("old block", old_block);
    fflush(stdout);
    if (fork() == 0) {
        scene("child", plain, 0);
        fflush(stdout);
        _exit(0);
    }
    wait(nullptr);
    return 0;
}
