/* The code that the sampled processes run: each program and library once, however many map it.
 *
 * A file is opened as soon as it is mapped, and stays open, so a deploy that replaces or removes it
 * takes away neither its unwind tables nor its names. One that might be written over is copied. */
#ifndef TL_MEASURE_SAMPLING_IMAGES_H
#define TL_MEASURE_SAMPLING_IMAGES_H

#include "core/base/memory.h"
#include "measure/sampling/elf_code.h"
#include "measure/sampling/records.h"
#include <sys/stat.h>

/* A place in some code: the number of its image, and then its address there. */
typedef uint64_t tl_code_place;
enum { TL_PLACE_BITS = 48 };

/* These images have no file. The "addresses" of the first are the markers in store.h. */
enum { TL_IMAGE_MARKERS, TL_IMAGE_KERNEL, TL_IMAGE_UNKNOWN, TL_FIRST_IMAGE, TL_MOST_IMAGES = 4096 };

static inline tl_code_place tl_place_in(unsigned image, uint64_t address)
{
    return (uint64_t)image << TL_PLACE_BITS | (address & ((UINT64_C(1) << TL_PLACE_BITS) - 1));
}

static inline unsigned tl_place_image(tl_code_place place)
{
    return (unsigned)(place >> TL_PLACE_BITS);
}

static inline uint64_t tl_place_address(tl_code_place place)
{
    return place & ((UINT64_C(1) << TL_PLACE_BITS) - 1);
}

/* Only `code` changes once an image has been added. */
typedef struct tl_code_image {
    const char *path;
    uint64_t stamp; /* as core/symbols/copies.h has it */
    uint64_t device, inode;
    struct stat file; /* when it was opened */
    int fd;           /* -1 if the file could not be had */
    int original;     /* the file itself if `fd` is a copy, or else -1 */
    tl_elf_code code;
    /* Code that a process generated is one image. `path` is then the name of its perf map, and `fd`
     * the folder that would hold it. */
    bool is_generated;
    uid_t user;
    time_t born;
} tl_code_image;

typedef struct tl_images {
    tl_arena arena;
    const char *folder; /* holds the files under the names that a tl_namer looks for */
    tl_code_image *all; /* it never moves */
    unsigned count;
    uint64_t descriptors; /* how many more it may keep open */
    bool overflowed;
} tl_images;

/* `descriptors` is how many it may keep open. `folder` must be a new, private one. */
bool tl_images_open(tl_images *images, const char *folder, uint64_t descriptors);
void tl_images_close(tl_images *images);

/* The image of a file that `thread` mapped at a time of CLOCK_MONOTONIC, which is 0 if unknown.
 * Returns 0 for memory that no file of code stands behind. */
unsigned tl_images_add_file(tl_images *images, pid_t thread, const tl_mapped_range *code,
                            uint64_t time);

/* A new image for the code that a process generates. */
unsigned tl_images_add_generated(tl_images *images, pid_t pid);

#endif
