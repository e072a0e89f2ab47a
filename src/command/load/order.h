/* JSON's objects have no order, and tools such as jq change it. This puts names back in the order
 * that tally measures them in by default, on which reports depend: time leads. */
#ifndef TL_COMMAND_LOAD_ORDER_H
#define TL_COMMAND_LOAD_ORDER_H

#include "core/json/shape.h"

/* Sorts the items of a TL_MAP or TL_AMOUNTS field. */
void tl_order_names(const tl_field *field, void *items, size_t count);

#endif
