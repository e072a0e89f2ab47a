/* One runtime for each process. A copy linked from libtally.a hands all span work to libtally.so
 * when that is there too, as under `tally record`. */
#ifndef TL_RUNTIME_SPAN_OWNER_H
#define TL_RUNTIME_SPAN_OWNER_H

#include "runtime/span/state.h"
#include <tally/span.h>

/* Copies of different releases may meet, so any change to this needs a new name for the symbol. */
typedef struct tl_span_runtime {
    const void *identity;
    void (*scope_enter)(tally_site_ *site, void *scope, void *frame);
    void (*scope_leave)(void *scope);
    tally_span (*begin)(const char *name);
    void (*end)(tally_span span);
    void (*note)(const char *text);
    void (*function_enter)(void *function, const void *stack);
    void (*function_exit)(void *function);
    void (*start)(void), (*stop)(void), (*reset)(void);
    int (*measure)(const char *metrics, tally_error *err);
    int (*snapshot)(const char *path, tally_error *err);
    void (*mute)(void);
    bool (*ran)(void);
    int (*prepare)(const char *metrics, tally_error *err);
    void (*bracket)(bool open);
    int (*take)(tl_arena *arena, tl_run_profile *profile);
    int (*define)(const char *name, const char *unit, uint64_t (*read)(void *ctx), void *ctx);
    int (*define_ratio)(const char *name, const char *numerator, const char *denominator);
} tl_span_runtime;

/* Only the shared library defines it. */
extern const tl_span_runtime tl_span_runtime_1 TL_SHARED __attribute__((weak));

/* Tells the owner of the metrics that the program has defined in this copy. */
void tl_owner_share_metrics(const tl_span_runtime *owner);

/* The runtime to pass calls to, or NULL if this copy does the work. */
TL_INLINE const tl_span_runtime *tl_span_owner(void)
{
    const tl_span_runtime *shared = &tl_span_runtime_1;
    if (TL_LIKELY(!shared || shared->identity == &tl_span_gate))
        return NULL;
    tl_owner_share_metrics(shared);
    return shared;
}

#endif
