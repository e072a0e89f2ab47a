#include "runtime/meter/identity.h"

#include "core/base/memory.h"
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

TL_LOCAL_DEFINE(tl_thread_serial);

static _Atomic uint64_t serials, spare_cell, *process_now = &spare_cell;

static _Atomic pid_t numbered_pid;

/* A fork handler that ran before this one may have found the page wiped, and numbered the child. */
static void forget_process(void)
{
    if (numbered_pid != getpid())
        atomic_store(process_now, 0);
}

/* The wiped page catches a bare clone or _Fork; the handler is for kernels that cannot wipe.
 * glibc drops the handler when our code is unloaded, and other libraries never unload it. */
static void watch_for_forks(void)
{
    _Atomic uint64_t *page = tl_map(sizeof *page);
    if (page) {
#ifdef MADV_WIPEONFORK
        madvise((void *)page, sizeof *page, MADV_WIPEONFORK);
#endif
        process_now = page;
    }
    pthread_atfork(NULL, NULL, forget_process);
}

tl_identity tl_identity_get(void)
{
    TL_KEEP_ERRNO;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    uint64_t unset = 0;
    if (atomic_compare_exchange_strong(process_now, &unset, ++serials))
        numbered_pid = getpid();
    if (!TL_MINE(tl_thread_serial))
        TL_SET_MINE(tl_thread_serial, ++serials);
    return (tl_identity){process_now, atomic_load(process_now), TL_MINE(tl_thread_serial)};
}
