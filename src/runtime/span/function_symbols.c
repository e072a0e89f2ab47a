#include "runtime/span/function_symbols.h"

#include "core/base/maps.h"
#include "core/base/platform.h"
#include "core/base/sandbox.h"
#include "core/base/strings.h"
#include "core/base/variables.h"
#include "core/symbols/symbols.h"
#include "core/view/pattern.h"
#include "runtime/meter/heap.h"
#include "runtime/process/lifetime.h"
#include "runtime/process/lock.h"
#include "runtime/process/own_stack.h"
#include "runtime/process/warnings.h"
#include "runtime/span/function_names.h"
#include "runtime/span/names.h"
#include "runtime/stacks/object.h"
#include <dlfcn.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

/* A program or library in which a function has been looked up. */
typedef struct function_module {
    uintptr_t bias;
    const char *path;
    const char *readable; /* where the file that was loaded can be read, or NULL */
} function_module;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static struct {
    tl_arena arena;
    tl_symbols *symbols;
    TL_LIST(function_module) modules;
} known;

/* The kernel knows where a mapped file is now, whatever has become of its path or of the working
 * directory. If it has been deleted or replaced, the path leads to another file or none, but the
 * kernel's own links still lead to it: for a library, given the privilege. */
static const char *find_mapped_file(uintptr_t address, bool is_program, const char *path)
{
    if (!TL_ON_LINUX)
        return access(path, R_OK) == 0 ? path : NULL;
    tl_arena scratch = {0};
    tl_mapped_ranges ranges = tl_maps_read(&scratch, 0);
    TL_EACH(range, &ranges) {
        if (address < range->start || address >= range->end || range->path[0] != '/')
            continue;
        if (!strstr(range->path, " (deleted)"))
            path = tl_arena_copy(&known.arena, range->path);
        else if (is_program)
            path = "/proc/self/exe";
        else
            path = tl_arena_format(&known.arena, "/proc/self/map_files/%zx-%zx",
                                   (size_t)range->start, (size_t)range->end);
    }
    tl_arena_free(&scratch);
    return access(path, R_OK) == 0 ? path : NULL;
}

static function_module module_of(uintptr_t address, const tl_object *object)
{
    TL_EACH(module, &known.modules)
        if (module->bias == object->bias)
            return *module;
    char room[PATH_MAX];
    function_module module = {
        object->bias, tl_arena_copy(&known.arena, tl_object_path(object, room, sizeof room)), NULL};
    module.readable = find_mapped_file(address, !object->name || !object->name[0], module.path);
    if (!module.readable)
        tl_process_warn(
            "functions in %s have no names: the file was deleted or replaced before the "
            "first of them was called, or cannot be read",
            module.path);
    TL_APPEND(&known.arena, &known.modules, module);
    return module;
}

/* Another thread may have been part of the way through a look-up. */
static void in_child(void)
{
    if (tl_lock_renew(&lock))
        memset(&known, 0, sizeof known);
}

/* The answer is kept, since it may take a child process to find. */
static bool may_read_files(void)
{
    static _Atomic bool asked, allowed;
    if (!tl_sandbox_is_new())
        return true;
    if (!asked) {
        allowed = tl_sandbox_allows_files();
        asked = true;
    }
    if (!allowed)
        tl_process_warn(
            "some functions have no names: the program's seccomp filter forbids reading files");
    return allowed;
}

/* Loading libdw takes the loader's lock, under which constructors run, so ours must not be held. */
static tl_symbols *open_symbols_if_none(void)
{
    static tl_client client = {.in_child = in_child};
    tl_process_register(&client);
    tl_held held = tl_lock(&lock);
    bool has_symbols = known.symbols;
    tl_unlock(&held);
    tl_symbols *symbols;
    return !has_symbols && tl_symbols_open(&symbols) == 0 ? symbols : NULL;
}

/* The strings are copied to `arena`. `name` is left alone if the function's is not known. */
static void read_symbols(tl_arena *arena, uintptr_t address, const tl_object *object,
                         tl_function_source *source)
{
    tl_symbols *opened = open_symbols_if_none();
    TL_HOLD(&lock);
    if (!known.symbols)
        known.symbols = opened;
    else if (opened)
        tl_symbols_close(opened);
    if (!known.symbols)
        return;
    if (tl_symbols_why(known.symbols)) {
        tl_process_warn("functions have no names: %s", tl_symbols_why(known.symbols));
        return;
    }
    function_module module = module_of(address, object);
    if (!module.readable)
        return;
    tl_frame frame = tl_symbols_find(known.symbols, module.readable, address - object->bias);
    source->name = tl_arena_copy(arena, frame.function);
    if (frame.function && frame.file && frame.line) {
        source->file = tl_arena_copy(arena, frame.file);
        source->line = frame.line;
    }
}

/* Away from Linux there is no debug information to read, but the loader may know the name. */
static const char *ask_loader(const void *function)
{
    Dl_info found;
    return !TL_ON_LINUX && dladdr(function, &found) && found.dli_saddr == function ? found.dli_sname
                                                                                   : NULL;
}

typedef struct function_look_up {
    const void *function;
    uint32_t name;
} function_look_up;

static void look_up(void *argument)
{
    TL_NO_CANCEL;
    function_look_up *request = argument;
    uintptr_t address = (uintptr_t)request->function;
    tl_arena arena = {0};
    tl_object object;
    char room[PATH_MAX];
    tl_function_source source = {
        .name = ask_loader(request->function), .file = "", .line = address};
    tl_heap_ignore(true);
    if (tl_object_find(address, &object)) {
        source.file = tl_object_path(&object, room, sizeof room);
        source.line -= object.bias;
        if (!source.name && may_read_files())
            read_symbols(&arena, address, &object, &source);
    }
    tl_heap_ignore(false);
    if (!source.name)
        source.name =
            tl_arena_format(&arena, "%s+%#zx", tl_base_name(source.file), (size_t)source.line);
    const char *filter = tl_variable_get(TL_TALLY_FUNCTIONS);
    request->name =
        !filter || tl_patterns_admit(filter, source.name) ? tl_instrumented_name(&source) : 0;
    tl_arena_free(&arena);
}

uint32_t tl_function_look_up(const void *function)
{
    TL_KEEP_ERRNO;
    function_look_up request = {function, TL_OTHER_NAMES};
    if (!tl_on_own_stack(TL_STACK_LARGE, look_up, &request))
        tl_process_warn("some functions have no names, as memory ran out");
    return request.name;
}

void tl_function_symbols_forget(void)
{
    TL_NO_CANCEL;
    TL_HOLD(&lock);
    tl_heap_ignore(true);
    if (known.symbols)
        tl_symbols_close(known.symbols);
    tl_heap_ignore(false);
    tl_arena_free(&known.arena);
    memset(&known, 0, sizeof known);
}
