/* Walks JSON text without building a tree, which for a large run would take several times the
 * memory and the time that the report does. */
#ifndef TL_CORE_JSON_SCAN_H
#define TL_CORE_JSON_SCAN_H

#include "core/base/text.h"

typedef struct tl_scanner {
    const char *at;    /* in NUL-terminated text; always at a token, never at white space */
    const char *fault; /* what was wrong there; once set, nothing moves */
    tl_text string;    /* the latest string or key, decoded */
    bool lenient;      /* a bare NaN or infinity is a number */
} tl_scanner;

tl_scanner tl_scan_start(const char *text);

/* Takes "null", "true", "{" or another fixed token, if it is next. */
bool tl_scan_take(tl_scanner *scanner, const char *token);

/* Each takes a value of its kind, if one is next. */
bool tl_scan_string(tl_scanner *scanner);
bool tl_scan_number(tl_scanner *scanner, double *number);

/* Inside an array or object whose bracket was taken, moves to its item number `index`, or takes
 * the closing bracket and gives false. A member's key is left in `string`. */
bool tl_scan_item(tl_scanner *scanner, size_t index);
bool tl_scan_member(tl_scanner *scanner, size_t index);

/* Checks and passes over any value. */
void tl_scan_skip(tl_scanner *scanner);

#endif
