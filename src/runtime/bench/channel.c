#include "runtime/bench/channel.h"

#include "core/base/file.h"
#include "core/json/write.h"
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_MESSAGE = 1 << 28 };

int tl_channel_send(tl_channel *channel, const tl_shape *shape, const void *message)
{
    tl_text_truncate(&channel->sending, 0);
    tl_json_write(&channel->sending, shape, message);
    tl_text_add(&channel->sending, "", 1);
    return tl_write_text(channel->out, &channel->sending);
}

/* The two sides take turns, so a message's end is always the last byte to have arrived. */
static bool is_complete(const tl_text *text)
{
    return text->length && text->bytes[text->length - 1] == '\0';
}

bool tl_channel_parse(tl_channel *channel, const char *text, const tl_shape *shape, void *message,
                      tl_arena *arena)
{
    tl_scanner scanner = tl_scan_start(text);
    scanner.string = channel->string;
    tl_shape_clear(shape, memset(message, 0, shape->size));
    int status = tl_fill(&channel->filler, "", &scanner, shape, message, arena, NULL);
    channel->string = scanner.string;
    return !status && !scanner.fault;
}

int tl_channel_receive(tl_channel *channel, const tl_shape *shape, void *message, tl_arena *arena,
                       int milliseconds)
{
    tl_text *text = &channel->received;
    while (!is_complete(text)) {
        struct pollfd input = {.fd = channel->in, .events = POLLIN};
        if (milliseconds >= 0 && poll(&input, 1, milliseconds) <= 0)
            return -ETIMEDOUT;
        char block[8192];
        ssize_t got = read(channel->in, block, sizeof block);
        if (got == 0 || (got < 0 && errno != EINTR))
            return -EPIPE;
        tl_text_add(text, block, got > 0 ? (size_t)got : 0);
        if (text->failed || text->length > LARGEST_MESSAGE)
            return text->failed ? -ENOMEM : -EPROTO;
    }
    bool good = tl_channel_parse(channel, text->bytes, shape, message, arena);
    tl_text_truncate(text, 0);
    if (good)
        return 0;
    return arena->failed ? -ENOMEM : -EPROTO;
}

void tl_channel_close(tl_channel *channel)
{
    if (channel->in >= 0)
        close(channel->in);
    if (channel->out >= 0)
        close(channel->out);
    tl_text_free(&channel->sending);
    tl_text_free(&channel->received);
    tl_text_free(&channel->string);
    tl_filler_free(&channel->filler);
    channel->in = channel->out = -1;
}
