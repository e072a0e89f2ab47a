// The second file of namesakes.cpp.
#include <tally/span.h>

static void prepare()
{
#ifndef INSTRUMENTED
    TALLY_FUNCTION();
#endif
}

void open_elsewhere()
{
    prepare();
}
