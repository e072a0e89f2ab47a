#include "measure/sampling/naming.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/sort.h"
#include "core/base/strings.h"
#include "measure/sampling/listed_names.h"
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { CLOCK_SLACK_SECONDS = 2 };

static tl_run_frames one_frame(tl_naming *naming, const char *function, const char *module)
{
    tl_run_frame *frame = tl_arena_alloc(naming->scratch, 1, sizeof *frame);
    if (frame)
        *frame = (tl_run_frame){function, .module = module};
    return (tl_run_frames){frame, frame != NULL, frame != NULL};
}

/* Anyone can write to /tmp, and a map outlives its process, whose id is then used again. */
static void read_perf_map(const tl_code_image *image, tl_text *text)
{
    char path[32];
    struct stat file;
    int fd = openat(image->fd, image->path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return;
    tl_format(path, sizeof path, "/proc/self/fd/%d", fd);
    if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) &&
        (file.st_uid == image->user || file.st_uid == 0) &&
        file.st_mtime + CLOCK_SLACK_SECONDS >= image->born && file.st_size <= TL_LARGEST_PERF_MAP)
        tl_file_read(path, TL_LARGEST_PERF_MAP, text);
    close(fd);
}

static void name_from_list(tl_naming *naming, unsigned image, tl_listed_name *wanted, size_t count)
{
    tl_text list = {0};
    bool is_kernel = image == TL_IMAGE_KERNEL;
    if (is_kernel) {
        tl_file_read("/proc/kallsyms", TL_LARGEST_PERF_MAP, &list);
        tl_kallsyms_find(&naming->run->arena, tl_text_string(&list), list.length,
                         tl_place_address(UINT64_MAX), wanted, count);
    } else {
        read_perf_map(&naming->images[image], &list);
        tl_perf_map_find(&naming->run->arena, tl_text_string(&list), list.length, wanted, count);
        naming->lacks_perf_map |= !list.length;
    }
    tl_text_free(&list);
    const char *module = is_kernel ? TL_KERNEL_MODULE : "[JIT]";
    tl_run_frames nameless = is_kernel ? one_frame(naming, TL_KERNEL_MODULE, module)
                                       : one_frame(naming, "[generated code]", NULL);
    for (size_t i = 0; i < count; i++)
        TL_APPEND(naming->scratch, &naming->frames,
                  wanted[i].name ? one_frame(naming, wanted[i].name, module) : nameless);
}

static const char *marker_name(tl_code_place place)
{
    switch (place) {
    case TL_MARK_GAP:
        return "[rare callers]";
    case TL_MARK_KERNEL:
        return TL_KERNEL_MODULE;
    case TL_MARK_NOT_SAMPLED:
        return TL_NOT_SAMPLED;
    default:
        return "[unknown code]";
    }
}

static void name_stripped_go(tl_naming *naming, const tl_code_image *image, tl_listed_name *wanted,
                             size_t count)
{
    size_t size = 0;
    char *table = tl_elf_go_table(image->fd, &size);
    if (table && !tl_elf_has_symbol(image->fd, "runtime.main"))
        tl_go_table_find(&naming->run->arena, table, size, wanted, count);
    free(table);
}

/* A stamp that no file has tells the namer that the build which ran is lost. */
static void name_in_image(tl_naming *naming, const tl_code_place *places, size_t count)
{
    unsigned number = tl_place_image(*places);
    const tl_code_image *image = &naming->images[number];
    tl_listed_name *wanted = tl_arena_alloc(naming->scratch, count, sizeof *wanted);
    if (!wanted)
        return;
    for (size_t i = 0; i < count; i++)
        wanted[i].address = tl_place_address(places[i]);
    if (number == TL_IMAGE_KERNEL || image->is_generated) {
        name_from_list(naming, number, wanted, count);
        return;
    }
    uint32_t module = image->path ? tl_namer_module(naming->namer, image->path, image->stamp) : 0;
    if (module)
        name_stripped_go(naming, image, wanted, count);
    for (size_t i = 0; i < count; i++) {
        tl_run_frames frames;
        if (wanted[i].name)
            frames = one_frame(naming, wanted[i].name, tl_base_name(image->path));
        else if (module)
            frames = tl_namer_frames(naming->namer, module, wanted[i].address);
        else
            frames = one_frame(naming, marker_name(places[i]), NULL);
        TL_APPEND(naming->scratch, &naming->frames, frames);
    }
}

static int by_place(const void *left, const void *right, TL_UNUSED const void *context)
{
    return TL_ORDER(*(const tl_code_place *)left, *(const tl_code_place *)right);
}

/* The places are taken in order, since neighbours share most of the work. */
void tl_naming_prepare(tl_naming *naming, const tl_stack_node *nodes, size_t count)
{
    TL_LIST(tl_code_place) places = {0};
    naming->nodes = nodes;
    naming->places.arena = naming->stack.scratch = naming->scratch;
    for (size_t i = 0; i < count; i++)
        TL_APPEND(naming->scratch, &places, nodes[i].place);
    TL_SORT(naming->scratch, &places, by_place);
    size_t distinct = 0;
    TL_EACH(place, &places)
        if (tl_index_of(&naming->places, "", *place) == distinct)
            places.items[distinct++] = *place;
    for (size_t first = 0, end = 0; first < distinct && !naming->scratch->failed; first = end) {
        while (end < distinct &&
               tl_place_image(places.items[end]) == tl_place_image(places.items[first]))
            end++;
        name_in_image(naming, places.items + first, end - first);
    }
}

void tl_naming_describe(tl_naming *naming, tl_stack_id id, tl_run_site *site)
{
    tl_site_frames *stack = &naming->stack;
    bool is_innermost = true;
    tl_site_frames_begin(stack, site->state ? TL_WAITING_STACK : TL_RUNNING_STACK);
    for (; id && !stack->is_our_work && !naming->scratch->failed;
         id = naming->nodes[id - 1].caller) {
        tl_code_place place = naming->nodes[id - 1].place;
        site->truncated |= place == TL_MARK_TRUNCATED && !stack->is_complete;
        site->recursive |= place == TL_MARK_RECURSIVE;
        if (stack->is_complete || place == TL_MARK_TRUNCATED || place == TL_MARK_RECURSIVE)
            continue;
        tl_site_frames_add(stack, naming->frames.items[tl_index_find(&naming->places, "", place)],
                           is_innermost);
        is_innermost &= tl_place_image(place) == TL_IMAGE_KERNEL;
    }
    site->frames = tl_site_frames_end(stack, &naming->run->arena);
}
