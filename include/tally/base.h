/* What every tally header shares: the version, the error type and linkage. */
#ifndef TALLY_BASE_H
#define TALLY_BASE_H

#include <stddef.h>
#include <stdint.h>

#define TALLY_VERSION_MAJOR 0
#define TALLY_VERSION_MINOR 2
#define TALLY_VERSION_PATCH 0

#ifdef __cplusplus
#define TALLY_API extern "C" __attribute__((visibility("default")))
#else
#define TALLY_API extern __attribute__((visibility("default")))
#endif

/* Why a call failed. No tally function changes errno. */
typedef struct tally_error {
    int code;          /* a negative errno, or 0 after success */
    char message[508]; /* the cause and the fix, for a person to read */
} tally_error;

/* The version of the library in use, as "major.minor.patch". */
TALLY_API const char *tally_version(void);

#endif
