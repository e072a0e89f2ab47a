/* In a dynamic program, the hooks come first in the loader's order, and pass calls on. */
#include "runtime/heap/imports.h"
#include "runtime/heap/link.h"
#include "runtime/heap/rebind.h"
#include "runtime/heap/session.h"
#include "runtime/heap/trace.h"
#include <dlfcn.h>
#include <string.h>

#define NAME(name, ...) #name,
static const char *const operator_names[] = {TL_OPERATORS(NAME)};
static void *operators[TL_OPERATOR_COUNT];
static atomic_bool operators_found;

/* A look-up that fails allocates, and leaves an error for the host's dlerror to find. */
static void *look_up(void *where, const char *name)
{
    TL_KEEP_ERRNO;
    tl_heap_set_ignoring(true);
    void *address = dlsym(where, name);
    if (!address) {
        dlerror();
        dlerror(); /* the second call frees the message */
    }
    tl_heap_set_ignoring(false);
    return address;
}

const char *const tl_heap_family[] = {"malloc",         "free",          "calloc",
                                      "realloc",        "aligned_alloc", "memalign",
                                      "posix_memalign", "valloc",        "pvalloc"};
static void *beneath[TL_COUNT(tl_heap_family)];

/* The first malloc comes before any second thread, since starting one allocates. */
void tl_heap_link(void)
{
    static bool started;
    if (started)
        return;
    started = true;
    for (size_t i = 0; i < TL_COUNT(tl_heap_family); i++)
        beneath[i] = look_up(RTLD_NEXT, tl_heap_family[i]);
    tl_allocator found;
    memcpy(&found, beneath, sizeof found);
    tl_bootstrap_finish(&found);
    tl_session_boot();
}

void *tl_heap_beneath(const char *name)
{
    for (size_t i = 0; i < TL_COUNT(tl_heap_family); i++)
        if (tl_heap_family[i][0] == name[0] && strcmp(tl_heap_family[i], name) == 0)
            return beneath[i];
    return NULL;
}

bool tl_heap_get_ready(void)
{
    tl_heap_link();
    tl_imports_hook_all();
    tl_heap_next_operator(TL_OP_Znwm); /* now, while no other thread holds the loader's lock */
    return true;
}

void *tl_heap_next_operator(tl_operator which)
{
    if (TL_UNLIKELY(!atomic_load_explicit(&operators_found, memory_order_acquire))) {
        for (size_t i = 0; i < TL_OPERATOR_COUNT; i++)
            __atomic_store_n(&operators[i], look_up(RTLD_NEXT, operator_names[i]),
                             __ATOMIC_RELAXED);
        atomic_store_explicit(&operators_found, true, memory_order_release);
    }
    return __atomic_load_n(&operators[which], __ATOMIC_RELAXED);
}

void *tl_heap_cxx_function(const char *name)
{
    static const char *const libraries[] = {"libstdc++.so.6", "libc++.so.1"};
    void *address = NULL;
    for (size_t i = 0; i < TL_COUNT(libraries) && !address; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        address = library ? look_up(library, name) : NULL;
    }
    return address;
}

static bool has_sanitizer(void)
{
    return look_up(RTLD_DEFAULT, "__sanitizer_get_allocated_size");
}

/* The program is the first object. */
static bool find_programs_malloc(const tl_elf_object *program, void *found)
{
    *(void **)found = tl_object_export(program, "malloc");
    return true;
}

const char *tl_heap_why_unlinked(void)
{
    if (has_sanitizer())
        return "a sanitizer has taken over malloc; count allocations in a build without it";
    void *built_in = NULL;
    tl_objects_each(find_programs_malloc, &built_in);
    if (built_in)
        return "another allocator is built into the program, where no hook can come before it; "
               "link the allocator as a shared library, or do without it";
    return "another allocator, or Valgrind, comes before tally's malloc hooks; put "
           "$(pkg-config --libs tally-heap) first in the link, or libtally-heap.so first in "
           "LD_PRELOAD";
}

const char *tl_heap_preload_path(void)
{
    Dl_info self;
    return !has_sanitizer() && dladdr(tl_heap_family, &self) ? self.dli_fname : NULL;
}

/* `operators_beneath` has NULL for an operator that the program defines, which must stay. */
static void *choose_beneath(const tl_import *import, void *operators_beneath)
{
    void *target = tl_imports_undo(import->name, import->target);
    if (target || (import->target && !tl_is_in_this_library(import->target)))
        return target;
    for (size_t i = 0; i < TL_OPERATOR_COUNT; i++)
        if (strcmp(import->name, operator_names[i]) == 0)
            return ((void **)operators_beneath)[i];
    return tl_heap_beneath(import->name);
}

static bool unlink_object(const tl_elf_object *object, void *operators_beneath)
{
    tl_rebind(object, choose_beneath, operators_beneath);
    return false;
}

bool tl_heap_step_aside(void)
{
    if (tl_tracing() || tl_bootstrap_used())
        return false;
    void *operators_beneath[TL_OPERATOR_COUNT] = {0};
    for (tl_operator i = 0; i < TL_OPERATOR_COUNT; i++)
        if (tl_is_in_this_library(look_up(RTLD_DEFAULT, operator_names[i])))
            operators_beneath[i] = tl_heap_next_operator(i);
    tl_objects_each(unlink_object, operators_beneath);
    return true;
}
