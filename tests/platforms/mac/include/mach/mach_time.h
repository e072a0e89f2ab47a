#ifndef FAKE_MACH_TIME_H
#define FAKE_MACH_TIME_H

#include <stdint.h>

enum { KERN_SUCCESS };

typedef struct {
    uint32_t numer, denom;
} mach_timebase_info_data_t;

int mach_timebase_info(mach_timebase_info_data_t *base);
uint64_t mach_absolute_time(void);

#endif
