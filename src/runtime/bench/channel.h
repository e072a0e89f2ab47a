/* One end of the two pipes between a controller and a worker. */
#ifndef TL_RUNTIME_BENCH_CHANNEL_H
#define TL_RUNTIME_BENCH_CHANNEL_H

#include "core/base/text.h"
#include "core/json/fill.h"

typedef struct tl_channel {
    int in, out;
    tl_text sending, received, string;
    tl_filler filler;
} tl_channel;

int tl_channel_send(tl_channel *channel, const tl_shape *shape, const void *message);

/* Waits for a message, for up to `milliseconds` of silence (-1: for ever). Returns 0, -ETIMEDOUT
 * (it can be called again), -EPIPE at the end, -EPROTO or -ENOMEM. */
int tl_channel_receive(tl_channel *channel, const tl_shape *shape, void *message, tl_arena *arena,
                       int milliseconds);

/* Its last step: false if the text does not have the shape. */
bool tl_channel_parse(tl_channel *channel, const char *text, const tl_shape *shape, void *message,
                      tl_arena *arena);

void tl_channel_close(tl_channel *channel);

#endif
