/* JSON's objects have no order, and tools such as jq change it. Giving names an order of our own
 * makes every report the same, whatever the file has been through. */
#ifndef TL_RUN_ORDER_H
#define TL_RUN_ORDER_H

#include "run/shape.h"

/* Sorts the items of a TL_MAP or TL_AMOUNTS field. */
void tl_order_names(const tl_field *field, void *items, size_t count);

#endif
