/* Code that comes, goes and changes. */
#include "scenario.h"

#include <cpuid.h>
#include <dlfcn.h>
#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, ALL = PROT_READ | PROT_WRITE | PROT_EXEC };

/* 1: dec %rdi; jnz 1b; mov $VALUE, %eax; ret */
static void write_function(uint8_t *code, int value)
{
    static const uint8_t model[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xb8, 0, 0, 0, 0, 0xc3};
    memcpy(code, model, sizeof model);
    memcpy(code + 6, &value, sizeof value);
}

static int call(const uint8_t *code, uint64_t count)
{
    __asm__ volatile("" ::: "memory");
    return ((int (*)(uint64_t))code)(count);
}

static uint8_t *map(int protection, int flags, int fd)
{
    uint8_t *memory = mmap(NULL, PAGE, protection, flags, fd, 0);
    REQUIRE(memory != MAP_FAILED);
    return memory;
}

static void rewrite_thrice(uint8_t *writable, uint8_t *code, int toggles)
{
    for (int i = 0; i < 3; i++) {
        if (toggles)
            mprotect(code, PAGE, PROT_READ | PROT_WRITE);
        write_function(writable, i);
        if (toggles)
            mprotect(code, PAGE, PROT_EXEC);
        REQUIRE(call(code, turns) == i);
    }
}

static void writable_code(void)
{
    uint8_t *code = map(ALL, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    rewrite_thrice(code, code, 0);
}

static void toggled_code(void)
{
    uint8_t *code = map(PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    rewrite_thrice(code, code, 1);
}

static void doubly_mapped_code(void)
{
    int fd = memfd_create("code", 0);
    REQUIRE(ftruncate(fd, PAGE) == 0);
    rewrite_thrice(map(PROT_WRITE, MAP_SHARED, fd), map(PROT_READ | PROT_EXEC, MAP_SHARED, fd), 0);
}

static void rewriting_the_next_instruction(void)
{
    /* mov %dil, 1(%rip); mov $0, %eax; ret */
    static const uint8_t model[] = {0x40, 0x88, 0x3d, 1, 0, 0, 0, 0xb8, 0, 0, 0, 0, 0xc3};
    uint8_t *code = map(ALL, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    memcpy(code, model, sizeof model);
    for (int i = 1; i < 5; i++)
        REQUIRE(call(code, (uint64_t)i) == i);
    spin(turns);
}

/* As Java does, to tell a 386 from a 486. */
static void checking_alignment(void)
{
    static const char model[] = "\x9c\x81\x34\x24\x00\x00\x04\x00\x9d" /* flip the AC flag */
                                "\xe8\x0a\x00\x00\x00"                 /* call the ret below */
                                "\x9c\x81\x34\x24\x00\x00\x04\x00\x9d\xc3\xc3";
    uint8_t *code = map(ALL, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    memcpy(code, model, sizeof model);
    for (int i = 0; i < 3; i++)
        call(code, 0);
    spin(turns);
}

static void *churn_code(void *nothing)
{
    for (int i = 0; i < 200; i++) {
        uint8_t *code = map(PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
        write_function(code, i);
        mprotect(code, PAGE, PROT_READ | PROT_EXEC);
        REQUIRE(call(code, 10) == i);
        munmap(code, PAGE);
    }
    spin(turns);
    return nothing;
}

static void code_from_many_threads(void)
{
    pthread_t ids[3];
    for (int i = 0; i < 3; i++)
        REQUIRE(pthread_create(&ids[i], NULL, churn_code, NULL) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(ids[i], NULL);
}

/* The two have the same layout, and take the same address in turn. */
static void loading_libraries(void)
{
    for (int i = 1; i <= 2; i++) {
        void *library = dlopen(i == 1 ? PLUGIN "1.so" : PLUGIN "2.so", RTLD_LAZY);
        REQUIRE(library);
        REQUIRE(((int (*)(uint64_t))dlsym(library, "plugin_work"))(turns) == i);
        dlclose(library);
    }
}

static void describing_the_cpu(void)
{
    unsigned a, b, c, d;
    char vendor[13] = "";
    __cpuid(0, a, b, c, d);
    memcpy(vendor, (unsigned[]){b, d, c}, 12);
    printf("%s sse4.2=%d avx2=%d avx512=%d\n", vendor, !!__builtin_cpu_supports("sse4.2"),
           !!__builtin_cpu_supports("avx2"), !!__builtin_cpu_supports("avx512f"));
}

/* glibc chooses each of these by the CPU's vendor, features or cache sizes. */
static void using_string_functions(void)
{
    enum { ROOM = 1 << 23 };
    char *from = mmap(NULL, 2 * ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *to = from + ROOM;
    for (volatile size_t size = 1; size < ROOM; size = size * 3 + 1) {
        memset(from, 'a', size);
        memcpy(to, from, size);
        REQUIRE(strlen(to) == size && !strstr(to, "ab") && strcmp(to, from) == 0);
    }
}

static void reading_variables(void)
{
    REQUIRE(!getenv("NO_SUCH_VARIABLE") && setlocale(LC_ALL, ""));
    using_string_functions();
    spin(turns);
}

const scenario code_scenarios[] = {{"variables", reading_variables},
                                   {"writable", writable_code},
                                   {"toggled", toggled_code},
                                   {"double", doubly_mapped_code},
                                   {"rewrite", rewriting_the_next_instruction},
                                   {"aligned", checking_alignment},
                                   {"churn", code_from_many_threads},
                                   {"dlopen", loading_libraries},
                                   {"cpu", describing_the_cpu},
                                   {"strings", using_string_functions},
                                   {0}};
