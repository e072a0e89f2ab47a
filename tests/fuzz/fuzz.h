/* libFuzzer's entry point, for parsers of NUL-terminated text. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "entry.h"

#include <stdlib.h>
#include <string.h>

static void fuzz_text(const char *text);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);
    if (text && size)
        fuzz_text(memcpy(text, data, size));
    free(text);
    return 0;
}

#endif
