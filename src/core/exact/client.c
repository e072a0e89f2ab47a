#include "core/exact/client.h"

#include "core/base/compiler.h"
#include "core/base/platform.h"
#include "core/exact/request.h"

#include <stddef.h>

#if TL_ON_LINUX && defined(__x86_64__)
#include <sys/auxv.h>

static bool ask(tl_exact_request request, uintptr_t argument)
{
    uintptr_t answered = 0;
    __asm__ volatile(".byte 0x0f, 0x1f, 0x84, 0x00\n\t.long %c3"
                     : "+a"(answered)
                     : "D"((uintptr_t)request), "S"(argument), "i"(TL_REQUEST_MARK)
                     : "memory");
    return answered;
}

const char *tl_exact_missing_reason(void)
{
    TL_KEEP_ERRNO;
    if (ask(TL_REQUEST_PROBE, 0))
        return NULL;
    const char *refusal = (const char *)getauxval(TL_AT_REFUSAL);
    return refusal ? refusal
                   : "the program is not running under the counting translator; start it with "
                     "`tally stat --exact --`";
}
#else
static bool ask(TL_UNUSED tl_exact_request request, TL_UNUSED uintptr_t argument)
{
    return false;
}

const char *tl_exact_missing_reason(void)
{
    return "exact counts are unavailable here: they need x86-64 Linux; use the hardware counter "
           "`instructions`";
}
#endif

bool tl_exact_is_counting(void)
{
    return ask(TL_REQUEST_PROBE, 0);
}

int tl_exact_read(bool all_threads, tl_exact_counts *counts)
{
    tl_exact_request request = all_threads ? TL_REQUEST_READ_ALL : TL_REQUEST_READ_THREAD;
    return ask(request, (uintptr_t)counts) ? 0 : -ENOTSUP;
}

int tl_sim_read(bool all_threads, tl_sim_counts *counts)
{
    tl_exact_request request = all_threads ? TL_REQUEST_SIMULATED_ALL : TL_REQUEST_SIMULATED_THREAD;
    return ask(request, (uintptr_t)counts) ? 0 : -ENOTSUP;
}

int tl_sim_model_get(tl_sim_model *model)
{
    return ask(TL_REQUEST_MODEL, (uintptr_t)model) ? 0 : -ENOTSUP;
}

void tl_sim_forget_branches(void)
{
    ask(TL_REQUEST_FORGET_BRANCHES, 0);
}

void tl_exact_suspend(void)
{
    ask(TL_REQUEST_SUSPEND, 0);
}

void tl_exact_resume(void)
{
    ask(TL_REQUEST_RESUME, 0);
}

void tl_exact_profile_weight(int weight)
{
    ask(TL_REQUEST_WEIGHT, (uintptr_t)(intptr_t)weight);
}
