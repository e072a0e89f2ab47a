/* Stands in for the tracing of allocation sites, away from Linux. */
#include "core/base/file.h"
#include "core/base/platform.h"
#include "core/base/variables.h"
#include "runtime/heap/pass.h"
#include "runtime/heap/session.h"
#include <string.h>
#include <tally/heap.h>

#define WHY TL_NEEDS_LINUX("finding allocation sites")

__attribute__((constructor)) static void answer_setting(void)
{
    TL_KEEP_ERRNO;
    const char *wish = tl_variable_get(TL_TALLY_HEAP);
    if (wish && strcmp(wish, "off") != 0)
        tl_complain("TALLY_HEAP: " WHY);
}

void tl_session_load(void)
{
}

int tally_heap_start(TL_UNUSED unsigned one_in, tally_error *err)
{
    return tl_fail(err, ENOTSUP, WHY);
}

int tally_heap_snapshot(TL_UNUSED const char *path, tally_error *err)
{
    return tl_fail(err, ENOTSUP, WHY);
}

/* As on Linux, a pool's calls do nothing while nothing is traced. */

void tally_pool_alloc(TL_UNUSED tally_pool *pool, TL_UNUSED const void *block,
                      TL_UNUSED size_t size)
{
}

void tally_pool_free(TL_UNUSED tally_pool *pool, TL_UNUSED const void *block)
{
}

void tally_pool_reset(TL_UNUSED tally_pool *pool)
{
}

int tl_sites_prepare(tally_error *err)
{
    return tl_fail(err, ENOTSUP, WHY);
}

void tl_sites_weigh(TL_UNUSED int weight)
{
}

int tl_sites_take(TL_UNUSED tl_arena *arena, TL_UNUSED double steps, TL_UNUSED tl_run_sites *sites,
                  tally_error *err)
{
    return tl_fail(err, ENOTSUP, WHY);
}
