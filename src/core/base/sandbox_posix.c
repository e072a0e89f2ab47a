#include "core/base/sandbox.h"

bool tl_sandbox_is_new(void)
{
    return false;
}

bool tl_sandbox_allows_files(void)
{
    return true;
}

bool tl_sandbox_allows_perf(void)
{
    return true;
}
