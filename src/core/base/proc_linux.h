/* The `stat` file that /proc has for each process and thread. */
#ifndef TL_CORE_BASE_PROC_LINUX_H
#define TL_CORE_BASE_PROC_LINUX_H

#include <string.h>

/* Numbered as in proc(5). */
enum { TL_PROC_STATE = 3, TL_PROC_PARENT = 4, TL_PROC_THREADS = 20, TL_PROC_START = 22 };

/* Where a field begins, or NULL. The second, the name, may hold spaces and brackets. */
static inline const char *tl_proc_field(const char *line, int number)
{
    const char *field = strrchr(line, ')');
    for (int i = 2; field && i < number; i++)
        field = strchr(field + 1, ' ');
    return field ? field + 1 : NULL;
}

#endif
