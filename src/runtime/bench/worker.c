#include "runtime/bench/worker.h"

#include "core/base/variables.h"
#include "runtime/bench/body.h"
#include "runtime/bench/job.h"
#include "runtime/bench/pipes.h"
#include "runtime/meter/heap.h"
#include "runtime/span/pass.h"
#include <stdlib.h>
#include <string.h>

static tl_stopwatch stopwatch;
static tl_channel channel;
static bool has_controller;
static uint64_t earlier_suites;

/* Before main, so that no program which main starts can mistake itself for the worker. */
__attribute__((constructor(102))) static void find_controller(void)
{
    TL_KEEP_ERRNO;
    const char *value = tl_variable_get(TL_TALLY_WORKER);
    if (!value)
        return;
    has_controller = tl_pipes_adopt(value, &earlier_suites);
    unsetenv(tl_variable_name(TL_TALLY_WORKER));
    if (tl_worker_is_wanted())
        tl_spans_mute();
}

bool tl_worker_is_wanted(void)
{
    return has_controller;
}

uint64_t tl_worker_earlier_suites(void)
{
    return earlier_suites;
}

static void list(tl_worker_reply *reply, tl_arena *arena)
{
    const tl_registry *registry = tl_benchmarks_get();
    TL_EACH(benchmark, &registry->benchmarks)
        TL_APPEND(arena, &reply->benchmarks, benchmark->about);
    for (size_t i = 0; tl_built_in_at(i); i++)
        TL_APPEND(arena, &reply->built_in_metrics, tl_built_in_at(i)->name);
    const tl_machine *machine = tl_machine_describe(arena);
    reply->libc = machine ? machine->libc : NULL;
    reply->compiler = registry->compiler;
    reply->unoptimised = registry->unoptimised;
    reply->tally = tally_version();
    reply->preload = tl_heap_cure();
    reply->refusal = registry->failure.code ? registry->failure.message : NULL;
}

static void open_meter(const tl_worker_request *request, tl_worker_reply *reply, tl_arena *arena)
{
    tally_error err;
    tl_spans_mute();
    if (tl_stopwatch_open(&stopwatch, request, reply, arena, &err) != 0) {
        reply->refusal = tl_arena_copy(arena, err.message);
        return;
    }
    tl_pass pass = stopwatch.pass;
    if (tl_worker_is_wanted() &&
        (pass == TL_FOR_TIMING || pass == TL_FOR_LATENCY || pass == TL_FOR_EXACT))
        tl_heap_bypass();
    tl_body_calibrate(&stopwatch);
}

static void clear_reply(tl_worker_reply *reply)
{
    *reply = (tl_worker_reply){0};
    tl_shape_clear(&tl_reply_shape, reply);
}

static void answer(tl_exchange *exchange)
{
    const char *command = exchange->request->command;
    if (strcmp(command, TL_LIST_BENCHMARKS) == 0)
        list(exchange->reply, exchange->arena);
    else if (strcmp(command, TL_OPEN_METER) == 0)
        open_meter(exchange->request, exchange->reply, exchange->arena);
    else if (strcmp(command, TL_RUN_BATCHES) == 0)
        tl_job_run(&stopwatch, exchange);
    else
        exchange->reply->refusal = "the benchmark was built with tally " TL_VERSION
                                   ", which lacks this request; rebuild it with a newer one";
}

void tl_worker_answer(const tl_worker_request *request, tl_worker_reply *reply, tl_arena *arena)
{
    clear_reply(reply);
    answer(&(tl_exchange){request, reply, arena, NULL});
}

void tl_worker_close(void)
{
    tl_stopwatch_close(&stopwatch);
}

static bool next_request(tl_exchange *exchange)
{
    static tl_worker_request request;
    if (exchange->arena->failed)
        exchange->reply->refusal = "its worker ran out of memory";
    bool sent = tl_pipes_attach(&channel) &&
                tl_channel_send(&channel, &tl_reply_shape, exchange->reply) == 0;
    tl_arena_reuse(exchange->arena);
    clear_reply(exchange->reply);
    exchange->request = &request;
    request = (tl_worker_request){0};
    return sent && tl_pipes_attach(&channel) &&
           !tl_channel_receive(&channel, &tl_request_shape, &request, exchange->arena, -1);
}

void tl_worker_serve(void)
{
    tl_arena arena = {0};
    tl_worker_reply reply;
    clear_reply(&reply);
    reply.protocol = TL_PROTOCOL;
    tl_exchange exchange = {NULL, &reply, &arena, next_request};
    while (next_request(&exchange))
        answer(&exchange);
    tl_arena_free(&arena);
    tl_worker_close();
}
