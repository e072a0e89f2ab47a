/* Copying a record that another thread may read, or write, at the same moment.
 *
 * The writer changes a version number before it stores the record. It releases every word and the
 * reader acquires every word, so a reader that has seen a newer word also sees the newer version,
 * and drops what it read. Sizes are in bytes, and are whole numbers of words. */
#ifndef TL_RUNTIME_SPAN_WORDS_H
#define TL_RUNTIME_SPAN_WORDS_H

#include "core/base/strings.h"
#include "runtime/span/state.h"

/* A reader gives up after so many tries, since the writer may be the code that it interrupted. */
enum { TL_READ_TRIES = 100 };

static inline void tl_words_store(_Atomic uint64_t *to, const void *from, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof *to) {
        uint64_t word;
        memcpy(&word, (const char *)from + at, sizeof word);
        TL_RELEASE(to[at / sizeof word], word);
    }
}

/* Cuts the text between two characters if need be, and pads it with NULs. */
static inline void tl_words_store_text(_Atomic uint64_t *to, const char *text, size_t size)
{
    size_t length = text ? tl_utf8_cut(text, strnlen(text, size - 1)) : 0;
    for (size_t at = 0; at < size; at += sizeof *to) {
        uint64_t word = 0;
        if (at < length)
            memcpy(&word, text + at, TL_MIN(length - at, sizeof word));
        TL_RELEASE(to[at / sizeof word], word);
    }
}

static inline void tl_words_load(void *to, const _Atomic uint64_t *from, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof *from) {
        uint64_t word = TL_ACQUIRE(from[at / sizeof word]);
        memcpy((char *)to + at, &word, sizeof word);
    }
}

#endif
