/* The linker takes this file only if the archive is linked without its --wrap flags. The program
 * then builds and runs, and its allocation metrics are missing, with the reason. */
#include <malloc.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): pastes a declaration */
#define FORWARD(type, name, parameters, arguments) \
    type __real_##name parameters;                 \
    type __real_##name parameters                  \
    {                                              \
        return name arguments;                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

FORWARD(void *, malloc, (size_t size), (size))
FORWARD(void *, calloc, (size_t count, size_t size), (count, size))
FORWARD(void *, realloc, (void *block, size_t size), (block, size))
FORWARD(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
FORWARD(void *, memalign, (size_t alignment, size_t size), (alignment, size))
FORWARD(int, posix_memalign, (void **block, size_t alignment, size_t size),
        (block, alignment, size))

void __real_free(void *block);
void __real_free(void *block)
{
    free(block);
}
