/* Takes memory from the kernel in known ways. */
#include "scene.h"
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, LARGE = 64 * MIB, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };
enum { WRITABLE = PROT_READ | PROT_WRITE };

static char **words;

#define MAPPER(name)                                                                    \
    APART char *name(char *at, size_t size)                                             \
    {                                                                                   \
        return keep(mmap(at, size, WRITABLE, ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0)); \
    }
MAPPER(kept)
MAPPER(returned)
MAPPER(pierced)
MAPPER(covered)
MAPPER(covering)
MAPPER(outgrown)

APART void grown(void *pages, size_t size)
{
    CHECK(mremap(pages, size, 5 * size, MREMAP_MAYMOVE) != MAP_FAILED);
}

APART void committed(char *pages, size_t size)
{
    CHECK(mprotect(pages, size, WRITABLE) == 0);
}

APART void broken(intptr_t change)
{
    CHECK(sbrk(change) != (void *)-1);
}

APART void known(void)
{
    kept(NULL, MIB);
    munmap(returned(NULL, MIB), MIB);
    char *pages = pierced(NULL, (size_t)4 * MIB);
    munmap(pages + MIB, MIB);
    CHECK(munmap(pages + 1, MIB) != 0);
    covering(covered(NULL, (size_t)3 * MIB), MIB);
    grown(outgrown(NULL, MIB), MIB);
    char *reserved = mmap(NULL, (size_t)1 << 30, PROT_NONE, ANONYMOUS, -1, 0);
    committed(reserved, MIB);
    committed(reserved, (size_t)2 * MIB);
    broken(MIB);
    broken(-MIB / 4);
    CHECK(kept(NULL, SIZE_MAX / 2) == MAP_FAILED);
    free(keep(malloc((size_t)8 * MIB))); /* which malloc maps for itself */
    keep(mmap(NULL, MIB, PROT_READ, MAP_PRIVATE, open(words[0], O_RDONLY), 0));
}

/* Maps and unmaps random runs of pages, and prints the bytes that two sites should be left with. */
APART void random_runs(void)
{
    enum { PAGES = 4096 };
    static char holder[PAGES];
    size_t page = (size_t)getpagesize(), left[3] = {0};
    char *area = mmap(NULL, PAGES * page, PROT_NONE, ANONYMOUS, -1, 0);
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < 5000; i++) {
        size_t count = 1 + (size_t)nrand48(seed) % 8, at = (size_t)nrand48(seed) % (PAGES - count);
        int who = (int)(nrand48(seed) % 3);
        if (who) /* a hole could be taken by the tracer, so the pages are reserved again */
            (who == 1 ? covered : covering)(area + at * page, count * page);
        else
            keep(mmap(area + at * page, count * page, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0));
        memset(holder + at, who, count);
    }
    for (int i = 0; i < PAGES; i++)
        left[(int)holder[i]] += page;
    printf("%zu %zu\n", left[1], left[2]);
}

static void fill(void *pages)
{
    keep(memset(keep(pages), 1, LARGE));
}

APART void by_mmap(void)
{
    fill(kept(NULL, LARGE));
}

APART void by_system_call(void)
{
    fill((void *)syscall(SYS_mmap, NULL, LARGE, WRITABLE, ANONYMOUS, -1, 0));
}

APART void by_variable(void)
{
#ifdef VARIABLE
    static char variable[LARGE];
    fill(variable);
#endif
}

APART void by_small_blocks(void)
{
    for (int i = 0; i < LARGE / 32; i++)
        keep(malloc(1));
    if (fork() == 0)
        _exit(0);
    wait(NULL);
}

APART void by_file(void)
{
    int fd = memfd_create("large", 0);
    CHECK(ftruncate(fd, LARGE) == 0);
    void *pages = mmap(NULL, LARGE, WRITABLE, MAP_SHARED, fd, 0);
    fill(pages);
    munmap(pages, LARGE);
}

int main(int argc, char **argv)
{
    words = argv;
    SCENE(known)
    SCENE(random_runs)
    SCENE(by_mmap)
    SCENE(by_system_call)
    SCENE(by_variable)
    SCENE(by_small_blocks)
    SCENE(by_file)
    return 2;
}
