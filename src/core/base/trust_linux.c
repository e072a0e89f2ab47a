#include "core/base/compiler.h"
#include "core/base/trust.h"
#include <sys/auxv.h>

bool tl_environment_is_trusted(void)
{
    TL_KEEP_ERRNO;
    return !getauxval(AT_SECURE);
}
