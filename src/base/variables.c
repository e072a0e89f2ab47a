#include "base/variables.h"

#include <stdlib.h>

const char *tl_variable_name(tl_variable variable)
{
#define NAME(name) #name,
    static const char *const names[] = {TL_VARIABLES(NAME)};
    return names[variable];
}

const char *tl_variable_get(tl_variable variable)
{
    const char *value = secure_getenv(tl_variable_name(variable));
    return value && *value ? value : NULL;
}
