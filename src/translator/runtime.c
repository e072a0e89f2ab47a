#include "translator/runtime.h"

#include "translator/layout.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

/* The empty asm statements keep the compiler from turning these loops into calls to themselves.
 * Most sizes here are a few words, for which loops beat the string instructions. */
void *memcpy(void *to, const void *from, size_t size)
{
    char *out = to;
    const char *in = from;
    for (uint64_t word; size >= 8; size -= 8, out += 8, in += 8) {
        __builtin_memcpy(&word, in, 8);
        __asm__("" : "+r"(word));
        __builtin_memcpy(out, &word, 8);
    }
    while (size--) {
        *out++ = *in++;
        TL_BARRIER();
    }
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    char *out = to;
    for (uint64_t word = 0x0101010101010101UL * (uint8_t)byte; size >= 8; size -= 8, out += 8) {
        __asm__("" : "+r"(word));
        __builtin_memcpy(out, &word, 8);
    }
    while (size--) {
        *out++ = (char)byte;
        TL_BARRIER();
    }
    return to;
}

int memcmp(const void *a, const void *b, size_t size)
{
    for (const uint8_t *x = a, *y = b; size--; x++, y++)
        if (*x != *y)
            return *x - *y;
    return 0;
}

size_t strlen(const char *text)
{
    size_t length = 0;
    for (; text[length]; length++)
        TL_BARRIER();
    return length;
}

int strncmp(const char *a, const char *b, size_t size)
{
    while (size && *a && *a == *b)
        a++, b++, size--;
    return size ? (uint8_t)*a - (uint8_t)*b : 0;
}

int strcmp(const char *a, const char *b)
{
    return strncmp(a, b, SIZE_MAX);
}

char *strrchr(const char *text, int byte)
{
    const char *last = NULL;
    do
        last = *text == (char)byte ? text : last;
    while (*text++);
    return (char *)(uintptr_t)last;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

enum { LAZY = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

/* Each reservation is split off one spare page that is first grown. Unlike a new mapping, it is
 * then not locked into memory when the program has called mlockall(MCL_FUTURE). */
void *tl_reserve(size_t size)
{
    static long spare_page;
    if (!spare_page)
        spare_page = tl_syscall(SYS_mmap, 0, TL_PAGE, PROT_READ | PROT_WRITE, LAZY, -1, 0);
    size = tl_page_up(size);
    long address = tl_syscall(SYS_mremap, spare_page, TL_PAGE, size + TL_PAGE, MREMAP_MAYMOVE);
    if (tl_failed(address))
        return NULL;
    spare_page = address + (long)size;
    return (void *)address;
}

bool tl_reserve_at(uint64_t address, size_t size, int protection)
{
    return (uint64_t)tl_syscall(SYS_mmap, address, size, protection, LAZY | MAP_FIXED, -1, 0) ==
           address;
}

long tl_map_near(uint64_t address, uint64_t size, uint64_t protection, uint64_t flags, int fd,
                 uint64_t offset)
{
    long result = address ? tl_syscall(SYS_mmap, address, size, protection,
                                       flags | MAP_FIXED_NOREPLACE, fd, offset)
                          : -EEXIST;
    return tl_failed(result) ? tl_syscall(SYS_mmap, 0, size, protection, flags, fd, offset)
                             : result;
}

long tl_claim_near(uint64_t address, uint64_t size)
{
    return tl_map_near(address, size, PROT_NONE, LAZY, -1, 0);
}

void tl_append(char *out, size_t size, const char *text)
{
    size_t length = strlen(out);
    while (*text && length + 1 < size)
        out[length++] = *text++;
    out[length] = '\0';
}

void tl_append_number(char *out, size_t size, uint64_t number, unsigned base)
{
    char digits[24] = "", *first = digits + sizeof digits - 1;
    do
        *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    tl_append(out, size, first);
}

void tl_path_of(int fd, char *out, size_t size)
{
    char link[48] = "/proc/self/fd/";
    tl_append_number(link, sizeof link, (unsigned)fd, 10);
    long length = tl_syscall(SYS_readlink, link, out, size - 1);
    out[length < 0 ? 0 : length] = '\0';
}

/* Every signal is blocked already, so blocking more only makes the kernel read eight bytes. */
static bool word_is_readable(uint64_t address)
{
    return address && tl_syscall(SYS_rt_sigprocmask, SIG_BLOCK, address, 0, 8) == 0;
}

static bool word_is_writable(uint64_t address)
{
    return address && tl_syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, address, 8) == 0;
}

static bool crosses_page(uint64_t address, size_t size)
{
    return tl_page_down(address) != tl_page_down(address + size - 1);
}

bool tl_can_read(uint64_t address, size_t size)
{
    return word_is_readable(address) &&
           (!crosses_page(address, size) || word_is_readable(address + size - 8));
}

bool tl_can_write(uint64_t address, size_t size)
{
    return word_is_writable(address) &&
           (!crosses_page(address, size) || word_is_writable(address + size - 8));
}

bool tl_can_read_string(uint64_t address)
{
    for (uint64_t at = address;; at++) {
        if ((at == address || at % TL_PAGE == 0) && !word_is_readable(tl_page_down(at)))
            return false;
        if (!*(const char *)at)
            return true;
    }
}

enum { FREE, HELD, CONTENDED };

void tl_mutex_lock(atomic_int *lock)
{
    int expected = FREE;
    if (atomic_compare_exchange_strong(lock, &expected, HELD))
        return;
    while (atomic_exchange(lock, CONTENDED) != FREE)
        tl_syscall(SYS_futex, lock, FUTEX_WAIT_PRIVATE, CONTENDED, 0);
}

void tl_mutex_unlock(atomic_int *lock)
{
    if (atomic_exchange(lock, FREE) == CONTENDED)
        tl_syscall(SYS_futex, lock, FUTEX_WAKE_PRIVATE, 1);
}

static atomic_int shared_state_lock;

void tl_lock(void)
{
    tl_mutex_lock(&shared_state_lock);
}

void tl_unlock(void)
{
    tl_mutex_unlock(&shared_state_lock);
}
