#include "core/base/environment.h"

#include <string.h>

/* The value in an entry, or NULL if the entry has another name. */
static const char *value_in(const char *entry, const char *name)
{
    size_t length = strlen(name);
    return entry && strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1
                                                                              : NULL;
}

tl_environment tl_environment_from(tl_arena *arena, char *const *entries)
{
    tl_environment environment = {.arena = arena};
    for (; entries && *entries; entries++)
        TL_APPEND(arena, &environment.entries, *entries);
    TL_APPEND(arena, &environment.entries, NULL);
    return environment;
}

void tl_environment_set(tl_environment *environment, const char *name, const char *value)
{
    tl_strings *entries = &environment->entries;
    size_t kept = 0;
    TL_EACH(entry, entries)
        if (*entry && !value_in(*entry, name))
            entries->items[kept++] = *entry;
    entries->count = kept;
    if (value)
        TL_APPEND_FORMAT(environment->arena, entries, "%s=%s", name, value);
    TL_APPEND(environment->arena, entries, NULL);
}

void tl_environment_prepend(tl_environment *environment, const char *name, const char *value)
{
    const char *old = NULL;
    TL_EACH(entry, &environment->entries)
        old = old ? old : value_in(*entry, name);
    if (old && *old)
        value = tl_arena_format(environment->arena, "%s:%s", value, old);
    tl_environment_set(environment, name, value);
}
