/* Names for TALLY_FUNCTION in C++. */
#ifndef TL_RUNTIME_SPAN_QUALIFIED_H
#define TL_RUNTIME_SPAN_QUALIFIED_H

#include <stddef.h>

/* A C++ function's name with its classes and namespaces, from its __func__ and its
 * __PRETTY_FUNCTION__. The result may be in `room`. */
const char *tl_qualified_name(const char *name, const char *signature, char *room, size_t size);

#endif
