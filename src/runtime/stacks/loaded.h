/* Which build of each program and library is loaded, noted as it is loaded. By the time of its
 * first sample a plug-in's file may be gone, and by the end another build may have its path and
 * address.
 *
 * The table lives in libtally, so the libraries that `tally record` preloads all share it. */
#ifndef TL_RUNTIME_STACKS_LOADED_H
#define TL_RUNTIME_STACKS_LOADED_H

#include "core/base/compiler.h"
#include "runtime/stacks/object.h"

/* Notes all that is loaded now, and from then on what tl_loaded_note is told of. Under
 * `tally record` each file is copied to the recording's folder, unless it is the system's. Only the
 * first call does anything. It takes the loader's lock, never calls malloc, and keeps errno. */
TL_SHARED void tl_loaded_start(void);

/* For load_hook.c: the object that holds this address has just been loaded. */
TL_SHARED void tl_loaded_note(const void *address);

/* The object's stamp (see core/symbols/copies.h), or 0 if it was never noted. It makes no system
 * call, and is safe in a signal handler. */
TL_SHARED uint64_t tl_loaded_stamp(const tl_object *object);

/* Defined by libtally-heap, and called like tl_loaded_note if that library is in the process. */
TL_SHARED void tl_heap_code_loaded(const void *address);

#endif
