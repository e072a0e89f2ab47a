/* An environment that is being edited, for a child or for this process. It lives in an arena, so
 * nothing here calls malloc, and running out of memory shows in the arena. */
#ifndef TL_CORE_BASE_ENVIRONMENT_H
#define TL_CORE_BASE_ENVIRONMENT_H

#include "core/base/memory.h"

typedef struct tl_environment {
    tl_arena *arena;
    tl_strings entries; /* NAME=VALUE; the last one is NULL */
} tl_environment;

/* Starts from `entries`, which is `environ` or like it and may be NULL. Its text is not copied. */
tl_environment tl_environment_from(tl_arena *arena, char *const *entries);

/* Removes every entry of this name, and then adds one at the end, unless `value` is NULL. */
void tl_environment_set(tl_environment *environment, const char *name, const char *value);

/* Puts `value` first in a variable that is a list with colons, such as LD_PRELOAD. */
void tl_environment_prepend(tl_environment *environment, const char *name, const char *value);

/* The array for execve or `environ`. It is good until the next edit, unless the arena failed. */
static inline char **tl_environment_entries(const tl_environment *environment)
{
    return (char **)environment->entries.items;
}

#endif
