/* The little of a C library that the translator needs. runtime.c also defines the mem and str
 * functions that it and Zydis call. */
#ifndef TL_TRANSLATOR_RUNTIME_H
#define TL_TRANSLATOR_RUNTIME_H

#include "core/base/compiler.h"
#include "core/base/strings.h"
#include "core/exact/system.h"

#include <stdatomic.h>

/* A multiplier for hashes: 2^64 over the golden ratio. */
#define TL_MIXER 0x9e3779b97f4a7c15U

/* Zeroed memory that costs nothing until it is touched, or NULL. The caller holds the lock. */
void *tl_reserve(size_t size);
bool tl_reserve_at(uint64_t address, size_t size, int protection);

/* mmap, at `address` if that is free. A mere hint would not do: to align a large mapping, the
 * kernel looks for extra room, and goes elsewhere if there is none. */
long tl_map_near(uint64_t address, uint64_t size, uint64_t protection, uint64_t flags, int fd,
                 uint64_t offset);

/* Addresses to map over later. */
long tl_claim_near(uint64_t address, uint64_t size);

/* Appends as much as fits. */
void tl_append(char *out, size_t size, const char *text);
void tl_append_number(char *out, size_t size, uint64_t number, unsigned base);

/* Stores the path of an open file, or "". */
void tl_path_of(int fd, char *out, size_t size);

/* Whether the program's pointer is good. The kernel is asked, so a bad one cannot crash us.
 * Sizes are from 8 bytes to a page. tl_can_write overwrites the memory. */
bool tl_can_read(uint64_t address, size_t size);
bool tl_can_write(uint64_t address, size_t size);
bool tl_can_read_string(uint64_t address);

/* A lock is free while it is 0. */
void tl_mutex_lock(atomic_int *lock);
void tl_mutex_unlock(atomic_int *lock);

/* One lock guards all of the translator's shared state. Signals are blocked while its C runs. */
void tl_lock(void);
void tl_unlock(void);

#endif
