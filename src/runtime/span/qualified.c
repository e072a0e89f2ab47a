#include "runtime/span/qualified.h"

#include "core/base/compiler.h"
#include "core/base/strings.h"
#include <string.h>

/* Walks back over the qualifiers, to the return type. */
static const char *start_of(const char *signature, const char *at)
{
    for (int depth = 0; at > signature && (depth || !strchr(" *&", at[-1])); at--)
        depth += !!strchr(">)", at[-1]) - !!strchr("<(", at[-1]);
    static const char *const unnamed[] = {"{anonymous}::", "(anonymous namespace)::"};
    for (size_t i = 0; i < TL_COUNT(unnamed); i++)
        at += tl_starts_with(at, unnamed[i]) ? strlen(unnamed[i]) : 0;
    return at;
}

const char *tl_qualified_name(const char *name, const char *signature, char *room, size_t size)
{
    const char *end = NULL;
    for (const char *at = signature; (at = strstr(at, "::")); at += 2) {
        if (tl_starts_with(at + 2, name) && at[2 + strlen(name)] == '(')
            end = at + 2 + strlen(name);
        else if (strncmp(at + 2, "<lambda(", 8) == 0 && strstr(at, ")>")) /* gcc's spelling */
            end = strstr(at, ")>") + 2;
    }
    if (!end)
        return name;
    const char *start =
        start_of(signature, end - (end[-1] == '>' && *end != '(' ? 0 : strlen(name)));
    size_t length = TL_MIN((size_t)(end - start), size - 1);
    room[length] = '\0';
    return memcpy(room, start, length);
}
