/* Finds the folder where tally's libraries and its translator are installed. */
#ifndef TL_MEASURE_CHILD_LIB_FOLDER_H
#define TL_MEASURE_CHILD_LIB_FOLDER_H

#include <limits.h>
#include <stdbool.h>

/* Stores the absolute path of the first of these folders that holds `file`, which is a relative
 * path such as "tally/translator". Returns false if none does.
 *
 *   1. The folder of the shared library that this code is in.
 *   2. The one that goes with this program, if that is the tally command, installed or just built.
 *   3. The one that goes with the headers that a statically linked benchmark was compiled with.
 *   4. The one that the build was configured to install in.
 *   5. The one that goes with the `tally` on PATH. */
bool tl_lib_folder_find(const char *file, char folder[PATH_MAX]);

#endif
