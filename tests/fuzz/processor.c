/* A list of cache sizes is refused with a reason, or else survives being described and read again.
 */
#include "core/exact/simulated.h"

#include "entry.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *list = strndup((const char *)data, size), why[TL_EXACT_WHY_SIZE] = "";
    char first[TL_SIM_TEXT_SIZE], second[TL_SIM_TEXT_SIZE];
    tl_sim_processor processor;
    int status = tl_sim_parse(list, &processor, why);
    free(list);
    if (status < 0) {
        if (!why[0])
            abort();
        return 0;
    }
    tl_sim_describe(&processor, first);
    if (tl_sim_parse(first, &processor, why) < 0)
        abort();
    tl_sim_describe(&processor, second);
    if (strcmp(first, second) != 0)
        abort();
    return 0;
}
