#include "translator/process.h"

#include "translator/cache.h"
#include "translator/counting.h"
#include "translator/model/costs.h"
#include "translator/model/model.h"
#include "translator/profile.h"
#include "translator/runtime.h"

tl_process_state tl_process;

static tl_sim_counts handed_in;

tl_sim_counts tl_process_counts(void)
{
    tl_sim_counts counts = {0};
    tl_exact_counts exact = tl_count_all();
    memcpy(counts.value, exact.value, sizeof exact.value);
    tl_model_count_all(&counts);
    return counts;
}

static void write_reason(char *out, const char *program, const char *why)
{
    out[0] = '\0';
    tl_append(out, TL_EXACT_WHY_SIZE / 3, tl_base_name(program));
    tl_append(out, TL_EXACT_WHY_SIZE, " ");
    tl_append(out, TL_EXACT_WHY_SIZE, why);
}

void tl_fault_add(tl_ledger_fault *fault, const char *program, const char *why)
{
    if (atomic_fetch_add(&fault->count, 1) == 0)
        write_reason(fault->why, program, why);
}

void tl_refuse(const char *why)
{
    if (tl_is_refused())
        return;
    write_reason(tl_process.refusal, tl_process.executable, why);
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
    tl_profile_flush(true);
    tl_sim_counts now = tl_process_counts();
    for (size_t i = 0; i < TL_EXACT_COUNTS; i++)
        tl_process.ledger->totals[i] += now.value[i] - handed_in.value[i];
    for (size_t i = TL_EXACT_COUNTS; tl_is_simulating() && i < TL_SIM_COUNTS; i++)
        tl_process.appendix->totals[i] += now.value[i] - handed_in.value[i];
    handed_in = now;
    tl_costs_flush(true);
}

void tl_process_end(void)
{
    tl_process_hand_in();
    tl_process.ledger->running--;
}

void tl_process_forget(void)
{
    tl_profile_flush(false);
    handed_in = tl_process_counts();
    tl_costs_flush(false);
}
