/* Files and descriptors, without stdio. These functions may change errno. Those that read a file
 * or directory by its path are no cancellation points, so they can serve calls that are none. */
#ifndef TL_CORE_BASE_FILE_H
#define TL_CORE_BASE_FILE_H

#include "core/base/error.h"
#include "core/base/text.h"
#include <limits.h>

/* Reads a short file, such as a sysctl, dropping its last newline. In a host that has set a seccomp
 * filter, this and tl_file_read give -EPERM without trying, since the attempt might kill it. */
int tl_file_read_line(const char *path, char *out, size_t size);

/* Append a whole file, or all that a descriptor has, to `text`. Past `limit` bytes, -EFBIG. */
int tl_file_read(const char *path, size_t limit, tl_text *text);
int tl_read_all(int fd, size_t limit, tl_text *text);

/* A walk over the names in a directory, apart from those that start with a dot:
 *
 *   for (tl_directory entry = {.path = path}; tl_directory_next(&entry);)
 *       use(entry.name);
 *
 * Walk it to the end, which closes the directory. */
typedef struct tl_directory {
    const char *path, *name;
    int status; /* at the end, 0 or a negative errno */
    /* The rest is the system's. */
    void *stream;
    int fd;
    long at, filled;
    char block[4096];
} tl_directory;

bool tl_directory_next(tl_directory *directory);

/* Whether it is a regular file that we may execute. */
bool tl_file_is_program(const char *path);

/* Finds the file that a shell would run for `name`. Gives -EACCES if PATH has only files of that
 * name that cannot be run. */
int tl_file_find_program(const char *name, char *path, size_t size);

/* Writes everything. A closed pipe or a size limit gives an error and no signal. */
int tl_write_all(int fd, const void *bytes, size_t length);
int tl_write_text(int fd, const tl_text *text);

/* The same, but those signals are raised. */
int tl_write_loudly(int fd, const void *bytes, size_t length);

/* Replaces a file at a stroke: readers see the old text or the new, and a failure leaves the old.
 * A new file gets `mode`, less the umask. Devices, pipes and "-" (stdout) are simply written to. */
int tl_file_save(const char *path, const tl_text *text, unsigned mode, tally_error *err);

/* The descriptor that "-", /dev/stdout, /dev/stderr or /dev/fd/N means, even where /dev lacks the
 * link; or -1 for any other path. */
int tl_descriptor_named(const char *path);

/* Where to print while saving to `path`, or to NULL: stdout, unless the file goes there. */
int tl_descriptor_beside(const char *path);

/* Tells, before the work is done, whether tl_file_save could write there. */
int tl_file_check_writable(const char *path, tally_error *err);

/* Prints "tally: MESSAGE" on stderr, with control characters made visible. */
void tl_complain(const char *format, ...) TL_PRINTF(1, 2);

#endif
