#include "measure/stat/peek.h"

#include <fcntl.h>
#include <unistd.h>

size_t tl_pipe_peek(int from, int to, size_t most)
{
    ssize_t copied = tee(from, to, most, SPLICE_F_NONBLOCK);
    return copied > 0 ? (size_t)copied : 0;
}
