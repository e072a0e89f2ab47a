/* Made-up data with the shape of the real thing. It is the same on every run. */
#ifndef EXAMPLES_LIBRARIES_DATA_H
#define EXAMPLES_LIBRARIES_DATA_H

#include <stddef.h>
#include <stdint.h>

uint32_t data_random(uint64_t *seed);
const char *data_product(uint64_t *seed);

/* The caller frees these. */
char *data_access_log(size_t bytes);
char *data_orders_json(size_t orders);

#endif
