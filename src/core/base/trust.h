#ifndef TL_CORE_BASE_TRUST_H
#define TL_CORE_BASE_TRUST_H

#include <stdbool.h>

/* False where the environment is the choice of someone less privileged, as under setuid. */
bool tl_environment_is_trusted(void);

#endif
