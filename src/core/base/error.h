/* Errors: a function returns 0 or a negative errno, and words the cause in a tally_error. */
#ifndef TL_CORE_BASE_ERROR_H
#define TL_CORE_BASE_ERROR_H

#include "core/base/compiler.h"
#include <tally/base.h>

void tl_error_set(tally_error *err, int code, const char *format, ...) TL_PRINTF(3, 4);

/* Fills `err`, which may be NULL, and yields -code: `return tl_fail(err, EINVAL, "...")`. The code
 * is a positive errno; copy `errno` itself to a variable first. */
#define tl_fail(err, code, ...) (tl_error_set(err, code, __VA_ARGS__), -(code))

static inline int tl_no_memory(tally_error *err)
{
    return tl_fail(err, ENOMEM, "out of memory; free some, or raise the limit (ulimit -v)");
}

/* strerror in English, without allocating. */
const char *tl_strerror(int code);

/* After a failed exec or spawn. */
static inline int tl_cannot_run(tally_error *err, int code, const char *program)
{
    return tl_fail(err, code, "cannot run '%s': %s; check its %s", program, tl_strerror(code),
                   code == ENOENT ? "name, and PATH" : "permissions and format");
}

#endif
