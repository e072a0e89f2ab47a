/* newlocale calls malloc here, but these take the C locale as an argument. */
#include "core/base/c_locale.h"
#include <stdio.h>
#include <stdlib.h>
#include <xlocale.h>

int tl_c_vsnprintf(char *out, size_t size, const char *format, va_list args)
{
    return vsnprintf_l(out, size, LC_C_LOCALE, format, args);
}

double tl_c_strtod(const char *text, char **end)
{
    return strtod_l(text, end, LC_C_LOCALE);
}
