#include "measure/stat/replay.h"

#include "core/base/file.h"
#include "core/base/thread.h"
#include "measure/child/child.h"
#include "measure/stat/peek.h"
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BLOCK_SIZE = 65536, LOOK_AGAIN_MS = 1 };

/* Returns false if the run is over first. */
static bool await(const tl_replay *replay, int fd, short events, int timeout_ms)
{
    struct pollfd watched[] = {{replay->stop[0], POLLIN, 0}, {fd, events, 0}};
    return poll(watched, 2, timeout_ms) >= 0 && !watched[0].revents;
}

/* Moves up to `most` bytes from the source to the record. */
static void take(tl_replay *replay, char *block, size_t most)
{
    ssize_t got = read(STDIN_FILENO, block, most);
    if (got < 0 && errno == EAGAIN)
        return;
    replay->has_ended = got <= 0;
    replay->failure = got < 0 ? errno : -tl_write_all(replay->record, block, (size_t)got);
    if (!replay->failure)
        replay->recorded += got;
}

/* Many commands never read their input, and a shell loop round tally may be reading the same pipe.
 * So the first bytes are only lent, and are taken once the command has begun on them. Returns how
 * many it was given, or -1 if it ended without reading. */
static off_t lend_first_bytes(tl_replay *replay, char *block)
{
    if (!await(replay, STDIN_FILENO, POLLIN, -1))
        return -1;
    size_t lent = tl_pipe_peek(STDIN_FILENO, replay->pipe[1], BLOCK_SIZE);
    for (bool is_running = true; lent && is_running;) {
        is_running = await(replay, -1, 0, LOOK_AGAIN_MS);
        int unread = 0;
        if (ioctl(replay->pipe[0], FIONREAD, &unread) != 0 || (size_t)unread < lent) {
            take(replay, block, lent);
            return replay->recorded;
        }
    }
    return lent ? -1 : 0;
}

/* Sends what fits of the record from `sent` on, and returns how much that was. */
static ssize_t send_recorded(tl_replay *replay, char *block, off_t sent)
{
    ssize_t size = pread(replay->record, block, BLOCK_SIZE, sent);
    ssize_t written = size > 0 ? write(replay->pipe[1], block, (size_t)size) : -1;
    if (written < 0 && (size <= 0 || errno != EAGAIN))
        replay->failure = size ? errno : EIO;
    return TL_MAX(written, 0);
}

/* Its thread blocks every signal, so none of its calls is interrupted. */
static void *feed(void *ctx)
{
    tl_replay *replay = ctx;
    char block[BLOCK_SIZE];
    off_t sent = replay->recorded || replay->has_ended ? 0 : lend_first_bytes(replay, block);
    while (sent >= 0 && !replay->failure) {
        if (sent < replay->recorded && await(replay, replay->pipe[1], POLLOUT, -1))
            sent += send_recorded(replay, block, sent);
        else if (sent == replay->recorded && !replay->has_ended &&
                 await(replay, STDIN_FILENO, POLLIN, -1))
            take(replay, block, BLOCK_SIZE);
        else
            break;
    }
    close(replay->pipe[1]);
    return NULL;
}

int tl_replay_start(tl_replay *replay)
{
    int status = tl_child_pipe(replay->pipe);
    if (status)
        return status;
    fcntl(replay->pipe[1], F_SETFL, O_NONBLOCK);
    status = tl_child_pipe(replay->stop);
    status = status ? status : tl_thread_start(&replay->thread, feed, replay);
    for (int i = 0; i < 2 && status; i++) {
        close(replay->pipe[i]);
        if (replay->stop[i] >= 0)
            close(replay->stop[i]);
    }
    return status ? status : replay->pipe[0];
}

int tl_replay_stop(tl_replay *replay)
{
    close(replay->stop[1]);
    pthread_join(replay->thread, NULL);
    close(replay->stop[0]);
    close(replay->pipe[0]);
    return -replay->failure;
}
