/* A plug-in with one function, which -DWORK=NAME names. */
#include <tally/span.h>

__attribute__((noinline)) static void WORK(void)
{
#ifndef INSTRUMENTED
    TALLY_FUNCTION();
#endif
    __asm__ volatile("");
}

__attribute__((no_instrument_function)) void run(void)
{
    WORK();
}
