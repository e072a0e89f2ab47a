#include "core/base/environment.h"

#include "core/base/strings.h"

/* The value in an entry, or NULL if the entry has another name. */
static const char *value_in(const char *entry, const char *name)
{
    const char *rest = tl_past_prefix(entry, name);
    return rest && *rest == '=' ? rest + 1 : NULL;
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
    TL_KEEP(entry, entries, *entry && !value_in(*entry, name));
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
