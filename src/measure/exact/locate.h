/* Finds the files that a launch needs. Paths are TL_EXACT_PATH_SIZE long. */
#ifndef TL_MEASURE_EXACT_LOCATE_H
#define TL_MEASURE_EXACT_LOCATE_H

#include "measure/exact/launch.h"

/* Stores an absolute path. Returns 0, or -ENOTSUP with `why` set. */
int tl_locate_translator(char *path, char why[TL_EXACT_WHY_SIZE]);

/* Searches PATH as execvp does. */
int tl_locate_program(const char *name, char *path);

#endif
