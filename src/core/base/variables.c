#include "core/base/variables.h"

#include "core/base/self.h"
#include <stdlib.h>

const char *tl_variable_name(tl_variable variable)
{
#define NAME(name) #name,
    static const char *const names[] = {TL_VARIABLES(NAME)};
    return names[variable];
}

const char *tl_variable_get(tl_variable variable)
{
    const char *value = tl_environment_is_trusted() ? getenv(tl_variable_name(variable)) : NULL;
    return value && *value ? value : NULL;
}
