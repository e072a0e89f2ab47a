#include "core/base/pid_pattern.h"

#include "core/base/format.h"
#include <string.h>

static bool is_quoted(const char *pattern, const char *mark)
{
    return mark > pattern && mark[-1] == '%';
}

bool tl_pid_pattern_varies(const char *pattern)
{
    for (const char *mark; (mark = strstr(pattern, "%p")); pattern = mark + 2)
        if (!is_quoted(pattern, mark))
            return true;
    return false;
}

bool tl_pid_pattern_expand(const char *pattern, int pid, char *path, size_t size)
{
    size_t length = 0;
    for (const char *mark; length < size && (mark = strstr(pattern, "%p")); pattern = mark + 2) {
        int before = (int)(mark - pattern);
        length += is_quoted(pattern, mark)
                      ? tl_format(path + length, size - length, "%.*sp", before, pattern)
                      : tl_format(path + length, size - length, "%.*s%d", before, pattern, pid);
    }
    return length < size && tl_format(path + length, size - length, "%s", pattern) < size - length;
}

const char *tl_pid_pattern_quote(tl_arena *arena, const char *path)
{
    const char *done = "";
    for (const char *mark; (mark = strstr(path, "%p")); path = mark + 2)
        done = tl_arena_format(arena, "%s%.*s%%%%p", done, (int)(mark - path), path);
    return tl_arena_format(arena, "%s%s", done, path);
}
