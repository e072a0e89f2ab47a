/* A dlsym that allocates, as older glibc's did, and a constructor that runs before tally's. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <tally/barrier.h>

static char *blocks[64];
static int count;

void *dlsym(void *handle, const char *name)
{
    if (count < 64 && (blocks[count] = calloc(1, 24)))
        memcpy(blocks[count++], "early", sizeof "early");
    void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    /* This library comes after tally's, so what is next for it is next for tally. */
    void *address = real(handle, name);
    tally_keep(address);
    return address;
}

__attribute__((constructor)) static void allocate_first(void)
{
    void *block = malloc(1);
    tally_keep(block);
    free(block);
}

__attribute__((destructor)) static void use_early_blocks(void)
{
    if (!count)
        _Exit(3);
    for (int i = 0; i < count; i++) {
        char *block = i % 2 ? realloc(blocks[i], 5000) : blocks[i];
        if (strcmp(block, "early") != 0)
            _Exit(4);
        free(block);
    }
}
