#include "data.h"

#include <stdio.h>
#include <stdlib.h>

uint32_t data_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33);
}

/* A few products are far more popular than the rest. */
const char *data_product(uint64_t *seed)
{
    static const char *const products[] = {"coffee-beans", "teapot",  "notebook", "desk-lamp",
                                           "usb-cable",    "blanket", "backpack", "umbrella",
                                           "chess-set",    "compass", "kettle",   "headphones"};
    uint32_t among = 1 + data_random(seed) % (sizeof products / sizeof *products);
    return products[data_random(seed) % among];
}

char *data_access_log(size_t bytes)
{
    enum { LONGEST_LINE = 200 };
    char *log = malloc(bytes + LONGEST_LINE);
    uint64_t seed = 1;
    unsigned second = 0;
    for (size_t length = 0; log && length < bytes;) {
        unsigned client = data_random(&seed) % 254, size = data_random(&seed) % 40000;
        second += data_random(&seed) % 3;
        length += (size_t)snprintf(log + length, LONGEST_LINE,
                                   "192.0.2.%u - - [14/Mar/2026:09:%02u:%02u +0000] "
                                   "\"GET /shop/%s?page=%u HTTP/1.1\" %d %u \"Mozilla/5.0\"\n",
                                   client, second / 60 % 60, second % 60, data_product(&seed),
                                   size % 7, size % 23 ? 200 : 404, size);
    }
    return log;
}

char *data_orders_json(size_t orders)
{
    char *json = NULL;
    size_t length;
    FILE *out = open_memstream(&json, &length);
    if (!out)
        return NULL;
    uint64_t seed = 2;
    for (size_t i = 0; i < orders; i++) {
        unsigned customer = data_random(&seed) % 9000, items = 1 + data_random(&seed) % 4;
        fprintf(out, "%s{\"id\": %zu, \"customer\": \"c-%04u\", \"paid\": %s, \"items\": [",
                i ? ",\n" : "[", 1000 + i, customer, customer % 5 ? "true" : "false");
        for (unsigned j = 0; j < items; j++) {
            unsigned cents = 199 + data_random(&seed) % 9000;
            fprintf(out, "%s{\"product\": \"%s\", \"quantity\": %u, \"price\": %u.%02u}",
                    j ? ", " : "", data_product(&seed), 1 + cents % 3, cents / 100, cents % 100);
        }
        fputs("]}", out);
    }
    fputs("]", out);
    fclose(out);
    return json;
}
