#include "runtime/process/warnings.h"

#include "core/base/format.h"
#include <string.h>

enum { MOST_WARNINGS = 8 };

static struct {
    _Atomic bool ready;
    char text[600];
} warnings[MOST_WARNINGS];
static _Atomic unsigned warning_count;

void tl_process_warn(const char *format, ...)
{
    char text[sizeof warnings[0].text];
    va_list args;
    va_start(args, format);
    tl_vformat(text, sizeof text, format, args);
    va_end(args);
    for (unsigned i = 0; i < MOST_WARNINGS; i++)
        if (warnings[i].ready && strcmp(warnings[i].text, text) == 0)
            return;
    unsigned index = warning_count++;
    if (index < MOST_WARNINGS) {
        memcpy(warnings[index].text, text, sizeof text);
        warnings[index].ready = true;
    }
}

void tl_warnings_add_to_run(tl_run *run)
{
    for (unsigned i = 0; i < MOST_WARNINGS; i++)
        if (warnings[i].ready)
            TL_APPEND(&run->arena, &run->warnings, warnings[i].text);
}
