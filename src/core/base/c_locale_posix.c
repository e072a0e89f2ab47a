#include "core/base/c_locale.h"
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

/* glibc and musl return a static object for "C", so this allocates nothing. */
static locale_t enter_c_locale(void)
{
    locale_t c = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return c ? uselocale(c) : (locale_t)0;
}

static void leave_c_locale(locale_t host)
{
    if (host)
        freelocale(uselocale(host));
}

int tl_c_vsnprintf(char *out, size_t size, const char *format, va_list args)
{
    locale_t host = enter_c_locale();
    int length = vsnprintf(out, size, format, args);
    leave_c_locale(host);
    return length;
}

double tl_c_strtod(const char *text, char **end)
{
    locale_t host = enter_c_locale();
    double value = strtod(text, end);
    leave_c_locale(host);
    return value;
}
