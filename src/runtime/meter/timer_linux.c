#include "core/base/file.h"
#include "runtime/meter/clock.h"
#include <string.h>

/* Each end is placed to within about 10 ns, so the rate is good to about 1 part in 10,000. */
enum { CALIBRATION_NS = 250000 };

/* The kernel checks the timer across processors and against another clock, and drops it from this
 * list if it strays. A guest may prefer its hypervisor's clock while the timer is sound. */
static bool kernel_trusts_timer(void)
{
    char names[256], *rest = names;
    tl_file_read_line("/sys/devices/system/clocksource/clocksource0/available_clocksource", names,
                      sizeof names);
    for (const char *name; TL_CPU_READS && (name = strsep(&rest, " "));)
        if (strcmp(name, TL_CPU_CLOCKSOURCE) == 0)
            return true;
    return false;
}

typedef struct moment {
    uint64_t ticks, ns;
} moment;

/* Reads both clocks at once, keeping the try that was least disturbed. */
static moment both_clocks(void)
{
    moment best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < 16; i++) {
        uint64_t before = tl_monotonic_ns();
        tl_cpu_fence();
        uint64_t ticks = tl_cpu_timer(), width = tl_monotonic_ns() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (moment){ticks, before + width / 2};
        }
    }
    return best;
}

static double measure_ns_per_tick(void)
{
#ifdef __aarch64__
    uint64_t hertz; /* these timers are too coarse to calibrate quickly, and state their rate */
    __asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
    if (hertz)
        return 1e9 / (double)hertz;
#endif
    moment first = both_clocks();
    for (int i = 0; i < CALIBRATION_NS && tl_monotonic_ns() - first.ns < CALIBRATION_NS; i++)
        continue;
    moment last = both_clocks();
    bool advanced = last.ticks > first.ticks && last.ns - first.ns >= CALIBRATION_NS;
    return advanced ? (double)(last.ns - first.ns) / (double)(last.ticks - first.ticks) : 0;
}

void tl_timer_offer(tl_clock *clock)
{
    double ns_per_tick = kernel_trusts_timer() ? measure_ns_per_tick() : 0;
    if (ns_per_tick > 0)
        *clock = (tl_clock){true, ns_per_tick, TL_CPU_TIMER};
}
