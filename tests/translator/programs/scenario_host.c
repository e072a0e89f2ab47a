/* Programs that look at their own process, or set limits on it. */
#include "scenario.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { GET_AUXV = 0x41555856, PAGE = 4096, NOBODY = 65534 };

static size_t read_file(const char *path, void *out, size_t size)
{
    int fd = open(path, O_RDONLY);
    ssize_t length = read(fd, out, size);
    REQUIRE(length >= 0 && close(fd) == 0);
    return (size_t)length;
}

static void require_own_vector(const unsigned long *vector)
{
    int compared = 0;
    for (; vector[0] != AT_NULL; vector += 2) {
        if (vector[0] != AT_HWCAP) { /* for which glibc has a value of its own */
            REQUIRE(vector[1] == getauxval(vector[0]));
            compared++;
        }
    }
    REQUIRE(compared > 10);
}

static void print_link(int folder, const char *path)
{
    char target[PAGE] = "";
    REQUIRE(readlinkat(folder, path, target, sizeof target - 1) > 0);
    puts(target);
}

static void asking_the_kernel(void)
{
    static unsigned long vector[256];
    static char text[1 << 16];
    if (prctl(GET_AUXV, vector, sizeof vector, 0, 0) > 0) /* since Linux 6.4 */
        require_own_vector(vector);
    read_file("/proc/self/auxv", vector, sizeof vector);
    require_own_vector(vector);

    arguments[2][0] = '7'; /* as setproctitle does */
    fwrite(text, 1, read_file("/proc/self/cmdline", text, sizeof text), stdout);
    fwrite(text, 1, read_file("/proc/self/environ", text, sizeof text), stdout);

    snprintf(text, sizeof text, "/proc/self/task/%d/exe", getpid());
    print_link(AT_FDCWD, text);
    print_link(AT_FDCWD, "/proc/thread-self/exe");
    print_link(open("/proc/self", O_PATH), "exe");
    snprintf(text, sizeof text, "/proc/%d/exe", getppid());
    print_link(AT_FDCWD, text);
}

static char *stack_end;

static void report_fault(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    ptrdiff_t distance = stack_end - (char *)info->si_addr;
    puts(distance > 0 && distance <= PAGE ? "in the guard page" : "elsewhere");
    _exit(0);
}

static void overflowing(void)
{
    static char own[1 << 16];
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_STACK, &limit) == 0);
    limit.rlim_cur = turns ? turns << 10 : limit.rlim_cur;
    REQUIRE(setrlimit(RLIMIT_STACK, &limit) == 0);

    pthread_attr_t attributes;
    size_t size;
    REQUIRE(pthread_getattr_np(pthread_self(), &attributes) == 0);
    pthread_attr_getstack(&attributes, (void **)&stack_end, &size);
    sigaltstack(&(stack_t){.ss_sp = own, .ss_size = sizeof own}, NULL);
    sigaction(
        SIGSEGV,
        &(struct sigaction){.sa_sigaction = report_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK},
        NULL);
    __asm__ volatile("1: push %rax; jmp 1b");
}

static void *spin_thread(void *nothing)
{
    spin(turns);
    return nothing;
}

static void spin_on_smallest_stack(void)
{
    pthread_attr_t attributes;
    pthread_t id;
    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    REQUIRE(pthread_create(&id, &attributes, spin_thread, NULL) == 0);
    pthread_join(id, NULL);
}

/* The kernel refuses to drop pages that are locked. */
static void require_locked(const void *address)
{
    REQUIRE(madvise((void *)((uintptr_t)address & -PAGE), PAGE, MADV_DONTNEED) < 0);
}

static void locking_memory(void)
{
    char *volatile heap = malloc(100);
    REQUIRE(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){8 << 20, 8 << 20}) == 0);
    REQUIRE(geteuid() != 0 || setuid(NOBODY) == 0);
    REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    require_locked(heap);
    require_locked(&turns);
    require_locked((const void *)&heap);
    require_locked(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    spin_on_smallest_stack();
    free(heap);
}

static void reusing_descriptors(void)
{
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    for (int fd = 3; fd < 16; fd++)
        REQUIRE(open(arguments[0], O_RDONLY) == fd);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
    spin_on_smallest_stack();
    for (int fd = 3; fd < 16; fd++)
        REQUIRE(lseek(fd, 0, SEEK_CUR) == 0);
    execl(arguments[0], arguments[0], "plain", arguments[2], NULL);
    abort();
}

/* Maps and unmaps at random. Under the translator, each mapping must take the highest gap that
 * fits, which a plain table of pages predicts. */
static void mapping_at_random(void)
{
    enum { PAGES = 1 << 13, ROUNDS = 20000 };
    static char is_used[PAGES];
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    char *first = NULL;
    for (int i = 0; i < PAGES; i++) /* fills the gaps that there are already */
        first = mmap(NULL, PAGE, PROT_NONE, flags, -1, 0);
    unsigned seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        size_t count = 1 + (size_t)rand_r(&seed) % 6, at = (size_t)rand_r(&seed) % (PAGES / 4);
        if (round % 3) {
            REQUIRE(munmap(first - (at + 2 * count) * PAGE, 2 * count * PAGE) == 0);
            memset(is_used + at, 0, 2 * count);
            continue;
        }
        for (at = 0; memchr(is_used + at, 1, count); at++)
            REQUIRE(at + count < PAGES);
        memset(is_used + at, 1, count);
        char *expected = first - (at + count) * PAGE;
        REQUIRE(mmap(NULL, count * PAGE, round % 2 ? PROT_READ : 0, flags, -1, 0) == expected);
    }
}

const scenario host_scenarios[] = {
    {"kernel", asking_the_kernel},   {"guard", overflowing},
    {"mlockall", locking_memory},    {"descriptors", reusing_descriptors},
    {"mappings", mapping_at_random}, {0}};
