#include "runtime/stacks/journal.h"

#include "core/base/format.h"
#include "core/base/memory.h"
#include "core/base/monotonic.h"
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum { LARGEST = 1 << (64 - TL_ADDRESS_BITS), CHUNK = 1 << 16, LONGEST_NAME = 1023 };

/* Only what is written takes memory, but the whole counts against these limits. */
static size_t size_allowed(bool is_file)
{
    struct rlimit limit;
    size_t size = LARGEST;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        size = TL_MIN(size, limit.rlim_cur / 32);
    if (is_file && getrlimit(RLIMIT_FSIZE, &limit) == 0)
        size = TL_MIN(size, limit.rlim_cur);
    return size / CHUNK * CHUNK;
}

/* The descriptor is closed at once, so the program never sees it. */
static void *map_file(const char *folder, size_t size, uint64_t now)
{
    char path[PATH_MAX];
    tl_format(path, sizeof path, "%s/%d-%llx.journal", folder, getpid(), (unsigned long long)now);
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return MAP_FAILED;
    void *pages = ftruncate(fd, (off_t)size) == 0
                      ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                      : MAP_FAILED;
    syscall(SYS_close, fd);
    if (pages != MAP_FAILED) {
        madvise(pages, size, MADV_RANDOM); /* reading ahead would fill the cache with zeros */
        madvise(pages, size, MADV_DONTDUMP);
    }
    return pages;
}

/* Writing to a hole on a full disk raises SIGBUS. Asking first gives an error instead. */
static bool back(tl_journal *journal, size_t end)
{
    size_t from = journal->backed, to = (end + CHUNK - 1) / CHUNK * CHUNK;
    if (end <= from)
        return true;
    TL_KEEP_ERRNO;
    if (madvise((char *)journal->head + from, to - from, MADV_POPULATE_WRITE) && errno != EINVAL)
        return false;
    journal->backed = to;
    return true;
}

static size_t aligned(size_t size)
{
    return (size + TL_ENTRY_ALIGNMENT - 1) / TL_ENTRY_ALIGNMENT * TL_ENTRY_ALIGNMENT;
}

tl_journal *tl_journal_open(const char *folder, tl_journal_kind kind, uint64_t rate)
{
    TL_KEEP_ERRNO;
    size_t size = size_allowed(folder);
    uint64_t now = tl_monotonic_ns();
    tl_journal *journal = tl_map(sizeof *journal);
    if (!journal)
        return NULL;
    void *pages = folder ? map_file(folder, size, now)
                         : mmap(NULL, size, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    journal->head = pages == MAP_FAILED ? NULL : pages;
    journal->size = size;
    journal->backed = folder ? 0 : size;
    if (!journal->head || !back(journal, sizeof *journal->head)) {
        tl_journal_close(journal);
        return NULL;
    }
    tl_journal_head *head = journal->head;
    head->kind = kind;
    head->pid = (uint64_t)getpid();
    head->started = now;
    head->rate = rate;
    head->used = aligned(sizeof *head);
    head->magic = TL_JOURNAL_MAGIC;
    return journal;
}

void tl_journal_close(tl_journal *journal)
{
    if (journal)
        tl_unmap(journal->head, journal->size);
    tl_unmap(journal, sizeof *journal);
}

void tl_journal_give_up(tl_journal *journal, const char *why)
{
    memcpy(journal->head->missing, why, strnlen(why, sizeof journal->head->missing - 1));
}

void *tl_journal_add(tl_journal *journal, size_t size)
{
    size = aligned(size);
    uint64_t at = journal->head->used;
    do {
        if (at + size > journal->size || !back(journal, at + size))
            return NULL;
    } while (!atomic_compare_exchange_weak(&journal->head->used, &at, at + size));
    tl_entry *entry = tl_journal_at(journal, (uint32_t)at);
    entry->size = (uint32_t)size;
    return entry;
}

void tl_journal_publish(tl_journal *journal, tl_entry *entry, tl_entry_kind kind, uint32_t hash)
{
    _Atomic uint32_t *bucket = &journal->buckets[hash % TL_JOURNAL_BUCKETS];
    entry->hash = hash;
    entry->kind = kind;
    uint32_t first = *bucket;
    do
        entry->next = first;
    while (!atomic_compare_exchange_weak(bucket, &first, tl_journal_offset(journal, entry)));
}

uint32_t tl_journal_name(tl_journal *journal, const char *text)
{
    if (!text)
        return 0;
    size_t length = strnlen(text, LONGEST_NAME);
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 31 + (unsigned char)text[i];
    tl_name_entry *name;
    for (uint32_t at = tl_journal_first(journal, hash); at; at = name->entry.next) {
        name = tl_journal_at(journal, at);
        if (name->entry.kind == TL_ENTRY_NAME && strncmp(name->text, text, LONGEST_NAME) == 0)
            return at;
    }
    if (!(name = tl_journal_add(journal, sizeof *name + length + 1)))
        return 0;
    memcpy(name->text, text, length);
    tl_journal_publish(journal, &name->entry, TL_ENTRY_NAME, hash);
    return tl_journal_offset(journal, name);
}

/* The path is made in place, since a signal handler may have little stack. */
static uint32_t add_module(tl_journal *journal, const char *name, uint32_t hash)
{
    TL_KEEP_ERRNO;
    size_t length = strlen(name), room = name[0] == '/' ? 0 : PATH_MAX;
    tl_module_entry *module = tl_journal_add(journal, sizeof *module + room + length + 1);
    if (!module)
        return 0;
    long lead = 0;
    if (!length)
        lead = readlink("/proc/self/exe", module->path, room);
    else if (room && (lead = syscall(SYS_getcwd, module->path, room)) > 0)
        module->path[lead - 1] = '/';
    module->name_at = lead > 0 ? (uint32_t)lead : 0;
    memcpy(module->path + module->name_at, name, length + 1);
    module->stamp = tl_file_stamp(module->path);
    tl_journal_publish(journal, &module->entry, TL_ENTRY_MODULE, hash);
    return tl_journal_offset(journal, module);
}

/* The name is compared each time, since dlclose lets another library take the same address. */
uint32_t tl_journal_module(tl_journal *journal, const tl_object *object)
{
    const char *name = object->name ? object->name : "";
    uint32_t hash = (uint32_t)tl_mix(0, (uintptr_t)object->index - object->bias);
    const tl_module_entry *module;
    for (uint32_t at = tl_journal_first(journal, hash); at; at = module->entry.next) {
        module = tl_journal_at(journal, at);
        if (module->entry.kind == TL_ENTRY_MODULE && module->entry.hash == hash &&
            strcmp(module->path + module->name_at, name) == 0)
            return at;
    }
    return add_module(journal, name, hash);
}
