/* How copies of the library that meet in one process work together.
 *
 * A copy linked from libtally.a hands all its work to libtally.so when that is loaded too, as under
 * `tally record`, so that the process makes one report. The shared copy is then called the owner.
 *
 * The two may be of different releases, and must never read each other's internal types. So there
 * are two kinds of symbol between them:
 * - A table whose name ends in a number is frozen, and passes only public or frozen types. Every
 *   later release keeps it as it is.
 * - Anything else that passes an internal type has the release in its name, so that a copy of
 *   another release does not find it. */
#ifndef TL_RUNTIME_PROCESS_COPIES_H
#define TL_RUNTIME_PROCESS_COPIES_H

#include "core/base/compiler.h"
#include <stdbool.h>
#include <tally/meter.h>
#include <tally/span.h>

/* Goes after a declaration, and makes its symbol NAME_MAJOR_MINOR_PATCH. */
#define TL_OF_THIS_RELEASE(name)                                                                  \
    __asm__(TL_QUOTE(__USER_LABEL_PREFIX__) #name "_" TL_QUOTE(TALLY_VERSION_MAJOR) "_" TL_QUOTE( \
        TALLY_VERSION_MINOR) "_" TL_QUOTE(TALLY_VERSION_PATCH))
#define TL_QUOTE(macro) TL_QUOTE_TOKEN(macro)
#define TL_QUOTE_TOKEN(token) #token

/* The table of release 0.1.0. */
typedef struct tl_span_runtime {
    const void *identity; /* the owner's tl_this_copy */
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
    bool (*ran)(void); /* always false, so that `take` is never wanted */
    int (*prepare)(const char *metrics, tally_error *err);
    void (*bracket)(bool open);
    int (*take)(void *arena, void *profile); /* always fails: these were internal types */
    int (*define)(const char *name, const char *unit, uint64_t (*read)(void *ctx), void *ctx);
    int (*define_ratio)(const char *name, const char *numerator, const char *denominator);
} tl_span_runtime;

/* What has been added since. The first release lacks it. */
typedef struct tl_span_additions {
    int (*describe)(const char *name, const tally_metric_traits *traits);
    void (*function_enter)(void *function, const void *stack, void *hook_site,
                           void *return_address);
} tl_span_additions;

/* Only the shared library defines these. */
extern const tl_span_runtime tl_span_runtime_1 TL_SHARED __attribute__((weak));
extern const tl_span_additions tl_span_runtime_2 TL_SHARED __attribute__((weak));

/* Each copy has its own, so its address tells them apart. */
extern const char tl_this_copy __attribute__((visibility("hidden")));

/* Whether dlclose could unmap this copy's code: it is in a library, and that is not libtally.so.
 * The first call takes the loader's lock. */
bool tl_copy_can_be_unloaded(void);

/* Tells the owner of the metrics that the program has defined in this copy. */
void tl_owner_share_metrics(const tl_span_runtime *owner);

/* The copy to pass calls to, or NULL if this one does the work. */
TL_INLINE const tl_span_runtime *tl_owning_copy(void)
{
    const tl_span_runtime *shared = &tl_span_runtime_1;
    if (TL_LIKELY(!shared || shared->identity == &tl_this_copy))
        return NULL;
    tl_owner_share_metrics(shared);
    return shared;
}

#endif
