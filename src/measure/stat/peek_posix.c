#include "measure/stat/peek.h"

#include "core/base/compiler.h"

size_t tl_pipe_peek(TL_UNUSED int from, TL_UNUSED int to, TL_UNUSED size_t most)
{
    return 0;
}
