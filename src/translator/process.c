#include "translator/process.h"

#include "translator/cache.h"
#include "translator/counting.h"
#include "translator/profile.h"
#include "translator/runtime.h"

tl_process_state tl_process;

static tl_exact_counts handed_in;

static void word(char *out, const char *program, const char *why)
{
    out[0] = '\0';
    tl_append(out, TL_EXACT_WHY_SIZE / 3, tl_base_name(program));
    tl_append(out, TL_EXACT_WHY_SIZE, " ");
    tl_append(out, TL_EXACT_WHY_SIZE, why);
}

void tl_fault_add(tl_ledger_fault *fault, const char *program, const char *why)
{
    if (atomic_fetch_add(&fault->count, 1) == 0)
        word(fault->why, program, why);
}

void tl_refuse(const char *why)
{
    if (tl_is_refused())
        return;
    word(tl_process.refusal, tl_process.executable, why);
    tl_fault_add(&tl_process.ledger->refusal, tl_process.executable, why);
    tl_cache_discard(0, UINT64_MAX);
}

void tl_hint(unsigned hint)
{
    if (!(tl_process.ledger->hints & hint))
        tl_process.ledger->hints |= hint;
}

/* A vforked child outlives our other threads, and would wait for ever on a lock that they held. */
static void await_vforked_children(void)
{
    for (int waits = 0; tl_process.vforked_count && waits < 2000; waits++) {
        tl_unlock();
        tl_syscall(SYS_poll, NULL, 0, 1);
        tl_lock();
    }
}

void tl_process_hand_in(void)
{
    await_vforked_children();
    tl_exact_counts now = tl_count_all();
    for (size_t i = 0; i < TL_EXACT_COUNTS; i++)
        tl_process.ledger->totals[i] += now.value[i] - handed_in.value[i];
    handed_in = now;
    tl_profile_hand_in();
}

void tl_process_end(void)
{
    tl_process_hand_in();
    tl_process.ledger->running--;
}

void tl_process_forget(void)
{
    handed_in = tl_count_all();
    tl_profile_forget();
}
