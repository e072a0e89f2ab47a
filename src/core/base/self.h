/* What the system says of this program. These may change errno. */
#ifndef TL_CORE_BASE_SELF_H
#define TL_CORE_BASE_SELF_H

#include "core/base/text.h"

/* The program's file; false, with "", if it is unknown. Where only argv[0] is to be had, the path
 * may be relative to the directory that the program started in. */
bool tl_self_path(char *path, size_t size);

/* The name that it was started by, which may have a directory. */
const char *tl_self_name(void);

/* Appends the arguments as they were at the start, each with its NUL; or nothing if unknown. */
void tl_self_arguments(tl_text *arguments);

/* Whether it has had a second thread, as far as can be told. */
bool tl_self_is_threaded(void);

/* Whether stdio has read from standard input, as far as can be told. */
bool tl_self_has_read_input(void);

/* False where the environment is the choice of someone less privileged, as under setuid. It keeps
 * errno. */
bool tl_environment_is_trusted(void);

#endif
