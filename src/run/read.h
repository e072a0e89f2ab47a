/* Reads JSON into structs, through jansson. Part of the command. */
#ifndef TL_RUN_READ_H
#define TL_RUN_READ_H

#include "run/run.h"

enum { TL_LARGEST_RUN = 512 << 20 };

struct json_t;

/* Parses a file. The caller releases `*json` with json_decref. */
int tl_json_load(const char *path, struct json_t **json, tally_error *err);

/* Whether the file says that it has this format. */
bool tl_json_is(const struct json_t *json, const char *format);

/* Checks the format and version, then fills `object`, whose fields are empty, from `arena`. */
int tl_json_read(const char *path, struct json_t *json, const char *format, uint64_t version,
                 const tl_shape *shape, void *object, tl_arena *arena, tally_error *err);

/* The caller frees the run, whether or not this succeeds. */
int tl_run_load(const char *path, tl_run *run, tally_error *err);

#endif
