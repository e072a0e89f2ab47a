#include "runtime/span/sample.h"

enum {
    GROWTH = 32,            /* a block grows by one call for every so many that the span has had */
    LONG_CALL_NS = 1000000, /* measuring a call this long costs nothing that matters */
};

static uint32_t random_below(tl_span_thread *thread, uint32_t bound)
{
    thread->random = thread->random * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (uint32_t)((thread->random >> 32) * bound >> 32);
}

uint32_t tl_sample_draw(tl_span_thread *thread, tl_node *node)
{
    if (node->countdown > 1) {
        node->countdown--;
        return 0;
    }
    uint32_t weight = node->block;
    node->offered += weight;
    bool is_long = (uint64_t)TL_GET(node->stats[0].sum) / LONG_CALL_NS >= TL_GET(node->calls);
    node->block = is_long ? 1 : (uint32_t)TL_MIN(thread->period, 1 + node->offered / GROWTH);
    uint32_t pick = random_below(thread, node->block);
    node->countdown = node->rest + pick + 1;
    node->rest = node->block - pick - 1;
    return weight;
}

/* Every span of one thread has the same metrics, in the same order. */
static void fit_metric(tl_run_spans *spans, size_t index, double *scales)
{
    for (size_t i = 0; i < spans->count; i++) {
        const tl_run_span *span = &spans->items[i];
        tl_span_metric *metric = &span->metrics.items[index];
        double scale = span->parent < 0 || metric->peak ? 1 : scales[span->parent];
        scales[i] = scale;
        if (metric->self < 0) {
            scales[i] *= metric->total / (metric->total - metric->self);
            metric->self = 0;
        }
        metric->total *= scale;
        metric->self *= scale;
    }
}

void tl_sample_fit(tl_arena *scratch, tl_run_spans *spans)
{
    double *scales = tl_arena_alloc(scratch, spans->count, sizeof *scales);
    for (size_t i = 0; !scratch->failed && spans->count && i < spans->items[0].metrics.count; i++)
        fit_metric(spans, i, scales);
}
