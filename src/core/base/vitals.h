/* What the system says of this process and its threads. These allocate nothing, and may change
 * errno. */
#ifndef TL_CORE_BASE_VITALS_H
#define TL_CORE_BASE_VITALS_H

#include <stdint.h>

/* What is unknown is "", NULL or NaN. */
typedef struct tl_thread_vitals {
    char name[64];
    const char *state;
    double voluntary_switches, involuntary_switches;
} tl_thread_vitals;

tl_thread_vitals tl_thread_vitals_of(int id);

/* How long ago a thread started, in ns; or NaN. */
double tl_thread_age(int id);

/* Visits the ids of the live threads, where they can be listed. */
void tl_threads_each(void (*visit)(int id, void *ctx), void *ctx);

/* Time on a processor, in user space and the kernel; 0 if it is unknown. */
uint64_t tl_thread_cpu_ns(int id);
uint64_t tl_process_cpu_ns(void);

/* In bytes, or NaN. */
typedef struct tl_resident {
    double now, peak;
} tl_resident;

tl_resident tl_process_resident(void);

#endif
