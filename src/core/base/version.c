#include <tally/base.h>

const char *tally_version(void)
{
    return TL_VERSION;
}
