/* A worker's two pipes to its controller. The benchmark may close them, or put files of its own on
 * their numbers, so they are checked before each use, and opened again if they are gone. */
#ifndef TL_RUNTIME_BENCH_PIPES_H
#define TL_RUNTIME_BENCH_PIPES_H

#include "runtime/bench/channel.h"
#include <stdint.h>

/* Takes over the descriptors that TALLY_WORKER names, as "REQUESTS,REPLIES". A third number may
 * follow, which is stored in `earlier_suites`. */
bool tl_pipes_adopt(const char *numbers, uint64_t *earlier_suites);

/* Stores their present numbers in the channel. If they are lost, it says so and returns false. */
bool tl_pipes_attach(tl_channel *channel);

#endif
