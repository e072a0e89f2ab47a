/* Finding the very build of a program or library that ran, after its file has been replaced or
 * deleted. The file is stamped as it is loaded, and copied to a folder of the recording's. */
#ifndef TL_CORE_SYMBOLS_COPIES_H
#define TL_CORE_SYMBOLS_COPIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TL_LARGEST_COPY = 128 << 20, TL_ALL_COPIES = 512 << 20 };

/* A stamp tells builds apart by a file's size and time, and by its first bytes if it was opened.
 * 0 means that there is no such file. These functions never call malloc, and may change errno. */

/* Whether it is the system's, and so needs no copy. Those change only when a package is upgraded,
 * which replaces a file and never writes over it. */
bool tl_code_is_packaged(const char *path);

/* Stamps a file without opening it. */
uint64_t tl_file_stamp(const char *path);

/* Stamps a file that has just been loaded, and copies it to `folder`, unless that is NULL or has
 * the copy already. It is not copied past either of the limits above, or past ulimit -f. */
uint64_t tl_code_keep(const char *path, const char *folder);

/* Whether the file at `path` is still the build that had this stamp. */
bool tl_code_matches(const char *path, uint64_t stamp);

/* Where tl_code_keep would have put the copy. False if that does not fit in `size`. */
bool tl_code_copy_path(char *path, size_t size, const char *folder, uint64_t stamp);

#endif
