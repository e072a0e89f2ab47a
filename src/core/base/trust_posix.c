#include "core/base/trust.h"
#include <unistd.h>

bool tl_environment_is_trusted(void)
{
    return getuid() == geteuid() && getgid() == getegid();
}
