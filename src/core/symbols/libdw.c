#include "core/symbols/libdw.h"

#include "core/base/format.h"
#include "core/base/library.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEBUG_ROOT "/usr/lib/debug"

int tl_libdw_load(tl_libdw *dw, tally_error *err)
{
#define SYMBOL(name) {#name, &dw->name},
    const tl_symbol symbols[] = {TL_LIBDW_FUNCTIONS(SYMBOL)};
    return tl_library_load("libdw.so.1", "libdw1", symbols, TL_COUNT(symbols), err);
}

bool tl_libdw_has_room(tl_libdw *dw, uint64_t file_size)
{
    enum { LEAST_ROOM = 64 << 20, GROWTH = 6 }; /* debug sections are compressed, then indexed */
    size_t size = LEAST_ROOM + GROWTH * file_size;
    void *room = dw->is_starved ? MAP_FAILED
                                : mmap(NULL, size, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    dw->is_starved = room == MAP_FAILED;
    if (!dw->is_starved)
        munmap(room, size);
    return !dw->is_starved;
}

static int open_by_build_id(const tl_libdw *dw, Dwfl_Module *module, char *path)
{
    const unsigned char *id;
    uint64_t address;
    int length = dw->dwfl_module_build_id(module, &id, &address);
    if (length < 2 || length > 64)
        return -1;
    size_t at = tl_format(path, PATH_MAX, DEBUG_ROOT "/.build-id/%02x/", id[0]);
    for (int i = 1; i < length; i++)
        at += tl_format(path + at, PATH_MAX - at, "%02x", id[i]);
    tl_format(path + at, PATH_MAX - at, ".debug");
    return open(path, O_RDONLY | O_CLOEXEC);
}

static uint32_t crc_of(int fd)
{
    uint32_t table[256], crc = UINT32_MAX;
    for (uint32_t i = 0; i < TL_COUNT(table); i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    unsigned char buffer[8192];
    ssize_t got;
    for (off_t at = 0; (got = pread(fd, buffer, sizeof buffer, at)) > 0; at += got)
        for (ssize_t i = 0; i < got; i++)
            crc = table[(crc ^ buffer[i]) & 0xff] ^ crc >> 8;
    return ~crc;
}

/* The places where gdb looks. A file left from another build would give wrong lines. */
static int open_by_link(const char *file, const char *link, uint32_t crc, char *path)
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
    const char *slash = strrchr(file, '/');
    int folder = slash && link[0] != '/' ? (int)(slash + 1 - file) : 0;
    for (size_t i = 0; i < TL_COUNT(places); i++) {
        tl_format(path, PATH_MAX, "%s%.*s%s%s", places[i][0], folder, file, places[i][1], link);
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd >= 0 && (!crc || crc_of(fd) == crc))
            return fd;
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

/* libdw asks for the module's debug file, and then, with no CRC, for any dwz file that it names. */
static int find_debug_file(Dwfl_Module *module, void **user, TL_UNUSED const char *name,
                           TL_UNUSED uint64_t base, const char *file, const char *link,
                           uint32_t crc, char **found)
{
    char path[PATH_MAX];
    bool wants_dwz = link && !crc, skips_packages = ((tl_libdw *)*user)->skips_packages;
    int fd = wants_dwz || skips_packages ? -1 : open_by_build_id(*user, module, path);
    if (fd < 0 && file && link)
        fd = open_by_link(file, link, crc, path);
    struct stat about;
    if (fd >= 0 && (fstat(fd, &about) != 0 || !tl_libdw_has_room(*user, (uint64_t)about.st_size))) {
        close(fd);
        return -1;
    }
    if (fd >= 0)
        *found = strdup(path); /* libdw frees it */
    return fd;
}

const Dwfl_Callbacks tl_libdw_local_callbacks = {.find_debuginfo = find_debug_file};
