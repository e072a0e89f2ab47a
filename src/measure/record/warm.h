/* Loads libc's names on another core while the command runs. Nearly every recording needs them, and
 * where libc has debug information, unpacking it takes longer than all the rest of the report. */
#ifndef TL_MEASURE_RECORD_WARM_H
#define TL_MEASURE_RECORD_WARM_H

#include "runtime/stacks/names.h"
#include <pthread.h>
#include <semaphore.h>

typedef struct tl_warming {
    tl_namer *namer; /* NULL unless the thread is running */
    pthread_t thread;
    sem_t ended;
} tl_warming;

/* Leave `namer` and its arena alone between these. Finishing twice does no harm. */
void tl_warming_start(tl_warming *warming, tl_namer *namer);
void tl_warming_finish(tl_warming *warming);

#endif
