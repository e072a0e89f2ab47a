/* Whatever is read as a reply must be written as one that reads back. */
#include "runtime/bench/protocol.h"
#include "core/json/write.h"
#include "fuzz.h"
#include "runtime/bench/channel.h"

static tl_channel channel;

static void fuzz_text(const char *text)
{
    tl_arena arena = {0};
    tl_text first = {0};
    tl_worker_request request;
    tl_worker_reply reply;
    tl_channel_parse(&channel, text, &tl_request_shape, &request, &arena);
    if (tl_channel_parse(&channel, text, &tl_reply_shape, &reply, &arena)) {
        tl_json_write(&first, &tl_reply_shape, &reply);
        if (!tl_channel_parse(&channel, first.bytes, &tl_reply_shape, &reply, &arena))
            abort();
    }
    tl_text_free(&first);
    tl_arena_free(&arena);
}
