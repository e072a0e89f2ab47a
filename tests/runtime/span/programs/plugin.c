/* A shared library with a span, which runs as it is loaded and unloaded. */
#include <tally/span.h>

__attribute__((constructor)) static void load(void)
{
    TALLY_SPAN("plugin loaded");
}

__attribute__((destructor)) static void unload(void)
{
    TALLY_SPAN("plugin unloaded");
}
