/* Pairs that differ in locked instructions, string instructions, system calls or page faults. */
#include "pairs.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { TIMES = 1024, PAGE = 4096, COPIED = 64 * 1024 };

static _Atomic uint64_t shared;
static volatile uint64_t counter;
static char *source, *target;
static int descriptor;

/* Defines a step that repeats a statement as often as its argument says. */
#define REPEAT(name, statement)            \
    static uint64_t name(size_t times)     \
    {                                      \
        for (size_t i = 0; i < times; i++) \
            (statement);                   \
        return 0;                          \
    }

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static struct timespec moment;

static void spin_lock(void)
{
    while (atomic_exchange_explicit(&shared, 1, memory_order_acquire))
        continue;
}

static void compare_and_add(void)
{
    uint64_t seen = shared;
    while (!atomic_compare_exchange_weak(&shared, &seen, seen + 1))
        continue;
}

REPEAT(add_plainly, counter++)
REPEAT(add_atomically, shared++)
REPEAT(add_by_compare, compare_and_add())
REPEAT(add_in_mutex, (pthread_mutex_lock(&mutex), counter++, pthread_mutex_unlock(&mutex)))
REPEAT(add_in_rwlock, (pthread_rwlock_wrlock(&rwlock), counter++, pthread_rwlock_unlock(&rwlock)))
REPEAT(add_in_spin_lock,
       (spin_lock(), counter++, atomic_store_explicit(&shared, 0, memory_order_release)))
REPEAT(ask_the_kernel, counter += (uint64_t)getppid())
REPEAT(read_the_clock, clock_gettime(CLOCK_MONOTONIC, &moment))

static void buffers(size_t argument)
{
    (void)argument;
    source = random_bytes(COPIED);
    target = allocate(COPIED);
}

static uint64_t copy_with_libc(size_t piece)
{
    for (size_t at = 0; at < COPIED; at += piece)
        memcpy(target + at, source + at, piece);
    return 0;
}

static uint64_t copy_with_rep(size_t piece)
{
    for (size_t at = 0; at < COPIED; at += piece) {
        char *to = target + at, *from = source + at;
        size_t size = piece;
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
    }
    return 0;
}

static uint64_t copy_by_bytes(size_t size)
{
    char *to = target, *from = source;
    for (size_t i = 0; i < size; i++) {
        to[i] = from[i];
        CLOBBER();
    }
    return 0;
}

static void open_zeros(size_t argument)
{
    buffers(argument);
    descriptor = open("/dev/zero", O_RDWR);
}

static void open_file(size_t argument)
{
    buffers(argument);
    descriptor = memfd_create("pairs", 0);
    REQUIRE(write(descriptor, source, COPIED) == COPIED);
}

static uint64_t write_in_pieces(size_t piece)
{
    for (size_t at = 0; at < PAGE; at += piece)
        REQUIRE(write(descriptor, source + at, piece) == (ssize_t)piece);
    return 0;
}

static uint64_t read_in_pieces(size_t piece)
{
    for (size_t at = 0; at < COPIED; at += piece)
        REQUIRE(pread(descriptor, target + at, piece, (off_t)at) == (ssize_t)piece);
    return 0;
}

static void reused_pages(size_t size)
{
    target = allocate(size);
}

static uint64_t fill_reused_pages(size_t size)
{
    memset(target, 1, size);
    return 0;
}

static uint64_t fill_fresh_pages(size_t size)
{
    target = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(target != MAP_FAILED);
    memset(target, 1, size);
    return (uint64_t)munmap(target, size);
}

static const pair pairs[] = {
    {"counter",
     {{"plain", no_set_up, add_plainly, TIMES}, {"atomic", no_set_up, add_atomically, TIMES}}},
    {"lock",
     {{"mutex", no_set_up, add_in_mutex, TIMES}, {"spin", no_set_up, add_in_spin_lock, TIMES}}},
    {"guard",
     {{"compare", no_set_up, add_by_compare, TIMES}, {"rwlock", no_set_up, add_in_rwlock, TIMES}}},
    {"short-copy", {{"libc", buffers, copy_with_libc, 32}, {"rep", buffers, copy_with_rep, 32}}},
    {"long-copy",
     {{"libc", buffers, copy_with_libc, COPIED}, {"bytes", buffers, copy_by_bytes, COPIED}}},
    {"copy-size", {{"16", buffers, copy_with_libc, 16}, {"1k", buffers, copy_with_libc, KIB}}},
    {"ask", {{"kernel", no_set_up, ask_the_kernel, 64}, {"clock", no_set_up, read_the_clock, 64}}},
    {"fill-pages",
     {{"reused", reused_pages, fill_reused_pages, 256 * KIB},
      {"fresh", no_set_up, fill_fresh_pages, 256 * KIB}}},
    {"write-size",
     {{"64", open_zeros, write_in_pieces, 64}, {"1k", open_zeros, write_in_pieces, KIB}}},
    {"read-size",
     {{"512", open_file, read_in_pieces, 512}, {"64k", open_file, read_in_pieces, COPIED}}},
};
LIST_PAIRS(pairs)
