// Threads that allocate, load a library, throw and fork, all at once.
#include "scene.h"
#include <dlfcn.h>
#include <map>
#include <stdexcept>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

extern "C" void __register_frame(void *);

namespace shop
{
struct alignas(128) Wide {
    char bytes[128];
};

template <typename T> __attribute__((noinline)) void stock(T item)
{
    std::vector<T> shelf(3, item);
    keep(shelf.data());
    delete static_cast<Wide *>(keep(new Wide));
}
} // namespace shop

static const char *plugin_path;

static long allocate()
{
    std::map<int, std::string> table;
    for (int i = 0; i < 200; i++)
        table[i] = std::string(40, 'x');
    return static_cast<long>(table.size());
}

static long load()
{
    void *plugin = dlopen(plugin_path, RTLD_NOW);
    CHECK(plugin);
    reinterpret_cast<void (*)()>(dlsym(plugin, "enter"))();
    return dlclose(plugin) + 1;
}

static long toss()
{
    try {
        throw std::runtime_error(std::string(100, 'y'));
    } catch (const std::exception &error) {
        return static_cast<long>(strlen(error.what()));
    }
}

static long split()
{
    int status = 1;
    pid_t child = fork();
    if (child == 0)
        _exit(allocate() != 200);
    CHECK(waitpid(child, &status, 0) == child);
    return status == 0;
}

static void *leave(void *)
{
    std::string unwound(100, 'z');
    pthread_exit(keep(&unwound[0]));
}

static long come_and_go()
{
    pthread_t thread;
    CHECK(pthread_create(&thread, nullptr, leave, nullptr) == 0);
    return pthread_join(thread, nullptr) + 1;
}

static void storm()
{
    // As a JIT does. libgcc's unwinder then allocates while it holds its own lock.
    static unsigned table[] = {12, 0, 0x78010001, 0x10, 0};
    __register_frame(table);
    long (*const jobs[])() = {allocate, allocate, load, load, toss, toss, split, come_and_go};
    std::vector<long> sums(8);
    std::vector<std::thread> threads;
    for (size_t i = 0; i < sums.size(); i++)
        threads.emplace_back([&, i] { // NOLINT(performance-inefficient-vector-operation)
            for (int round = 0; round < 150; round++)
                sums[i] += jobs[i]();
        });
    for (size_t i = 0; i < sums.size(); i++) {
        threads[i].join();
        printf("%ld\n", sums[i]);
    }
}

static void shelves()
{
    shop::stock(1.5);
}

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): that would fail the test
{
    plugin_path = argv[argc - 1];
    SCENE(storm)
    SCENE(shelves)
    return 2;
}
