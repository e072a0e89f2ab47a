/* Loads and unloads a library, and then counts one allocation. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <tally/meter.h>

int main(int argc, char **argv)
{
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!library || dlclose(library) != 0)
        return 1;
    tally_meter *meter = tally_meter_open("allocs", 0, NULL);
    void *volatile block = malloc(1);
    free(block);
    tally_value allocs;
    tally_meter_read(meter, &allocs, 1);
    printf("%g\n", allocs.real);
    return 0;
}
