#include "core/base/error.h"

#include "core/base/format.h"
#include <string.h>

void tl_error_set(tally_error *err, int code, const char *format, ...)
{
    if (!err)
        return;
    /* An argument may be err's own message, which a caller is adding context to. */
    tally_error fresh = {.code = -code};
    va_list args;
    va_start(args, format);
    tl_vformat(fresh.message, sizeof fresh.message, format, args);
    va_end(args);
    *err = fresh;
}

const char *tl_strerror(int code)
{
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 32)
    const char *text = strerrordesc_np(code);
    return text ? text : "Unknown error";
#else
    return strerror(code);
#endif
}
