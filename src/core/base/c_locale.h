/* libc's conversions in the C locale, whatever the host's is. */
#ifndef TL_CORE_BASE_C_LOCALE_H
#define TL_CORE_BASE_C_LOCALE_H

#include <stdarg.h>
#include <stddef.h>

__attribute__((format(printf, 3, 0))) int tl_c_vsnprintf(char *out, size_t size, const char *format,
                                                         va_list args);
double tl_c_strtod(const char *text, char **end);

#endif
