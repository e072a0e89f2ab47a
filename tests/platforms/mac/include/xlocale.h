#include <locale.h>
#include <stdarg.h>
#include <stddef.h>

extern locale_t fake_c_locale;
#define LC_C_LOCALE fake_c_locale

int vsnprintf_l(char *out, size_t size, locale_t locale, const char *format, va_list args);
