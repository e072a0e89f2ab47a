/* A failed write signals the thread that made it, so the signal can be held and taken back. One
 * that was pending already is the host's. */
#include "core/base/file.h"
#include <pthread.h>
#include <signal.h>

int tl_write_all(int fd, const void *bytes, size_t length)
{
    sigset_t fatal, before, pending;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    sigpending(&pending);
    int status = tl_write_loudly(fd, bytes, length);
    int raised = status == -EPIPE ? SIGPIPE : status == -EFBIG ? SIGXFSZ : 0;
    if (raised && !sigismember(&pending, raised)) {
        sigemptyset(&fatal);
        sigaddset(&fatal, raised);
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}
