/* Span names, each kept once for the life of the process and known by a small number. */
#ifndef TL_RUNTIME_SPAN_NAMES_H
#define TL_RUNTIME_SPAN_NAMES_H

#include <stdint.h>

enum {
    /* The rows that pool what is past a limit. */
    TL_OTHER_NAMES = 1,
    TL_DEEPER_SPANS,
    TL_OTHER_PATHS,
    TL_FIRST_NAME,

    TL_MOST_NAMES = 16384,
    TL_NAME_NUMBERS = TL_FIRST_NAME + TL_MOST_NAMES + 1, /* calibration uses one name */
    TL_LONGEST_NAME = 1023,
};

/* A name's number, or 0 if it is new. It takes no lock. */
uint32_t tl_name_find(const char *text);

/* The same, adding a new name. Call it on a stack of ours. */
uint32_t tl_name_add(const char *text);

const char *tl_name_text(uint32_t name);

void tl_names_in_child(void);

#endif
