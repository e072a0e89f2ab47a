#include "runtime/bench/pipes.h"

#include "core/base/descriptor.h"
#include "core/base/file.h"
#include "core/base/format.h"
#include "core/exact/client.h"
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct worker_pipe {
    int access;        /* O_RDONLY or O_WRONLY */
    struct stat about; /* which pipe it is */
    tl_descriptor kept;
} worker_pipe;

static worker_pipe requests = {.access = O_RDONLY}, replies = {.access = O_WRONLY};
static char parents_descriptors[32];

static bool adopt(worker_pipe *end, const char *text)
{
    uint64_t number;
    return text && tl_parse_u64(text, &number) && number <= INT32_MAX &&
           fstat((int)number, &end->about) == 0 && S_ISFIFO(end->about.st_mode) &&
           tl_descriptor_keep(&end->kept, (int)number) == 0;
}

bool tl_pipes_adopt(const char *numbers, uint64_t *earlier_suites)
{
    char copy[48], *rest = copy;
    /* These numbers vary, and would leave their mark on the simulated branch predictor. */
    tl_exact_suspend();
    tl_format(copy, sizeof copy, "%s", numbers);
    tl_format(parents_descriptors, sizeof parents_descriptors, "/proc/%d/fd", (int)getppid());
    bool adopted = adopt(&requests, strsep(&rest, ",")) && adopt(&replies, strsep(&rest, ",")) &&
                   (!rest || tl_parse_u64(rest, earlier_suites));
    tl_exact_resume();
    return adopted;
}

static void open_if_same(worker_pipe *end, const char *number)
{
    char path[64];
    struct stat found;
    tl_format(path, sizeof path, "%s/%s", parents_descriptors, number);
    if (tl_descriptor_get(&end->kept) >= 0 || stat(path, &found) != 0 ||
        found.st_dev != end->about.st_dev || found.st_ino != end->about.st_ino)
        return;
    int fd = open(path, end->access | O_CLOEXEC);
    if (fd >= 0)
        tl_descriptor_keep(&end->kept, fd);
}

/* The controller has an end of each pipe, and through either end Linux can open the one we need. */
static int number_of(worker_pipe *end)
{
    int fd = tl_descriptor_get(&end->kept);
    if (fd >= 0)
        return fd;
    for (tl_directory all = {.path = parents_descriptors}; tl_directory_next(&all);)
        open_if_same(end, all.name);
    return tl_descriptor_get(&end->kept);
}

bool tl_pipes_attach(tl_channel *channel)
{
    static bool lost;
    if (lost)
        return false;
    channel->in = number_of(&requests);
    channel->out = number_of(&replies);
    lost = channel->in < 0 || channel->out < 0;
    if (lost)
        tl_complain("the benchmark closed the pipes to its controller, and they cannot be opened "
                    "again; have it close only its own descriptors, or use --no-fork");
    return !lost;
}
