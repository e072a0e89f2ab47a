#include "runtime/heap/imports.h"

#include "core/base/strings.h"
#include "runtime/heap/link.h"
#include "runtime/heap/rebind.h"
#include "runtime/heap/trace.h"
#include "runtime/stacks/loaded.h"
#include <string.h>

enum { FILTER_SIZE = 1 << 13, HASHED_LENGTH = 12 };

static atomic_bool has_begun, is_undone;

/* A program has thousands of imports, so most are turned away by a hash of their first letters. */
static bool may_be_hooked[FILTER_SIZE];

static bool *filter_place(const char *name)
{
    unsigned hash = 0;
    for (int i = 0; i < HASHED_LENGTH && name[i]; i++)
        hash = hash * 31 + (unsigned char)name[i];
    return &may_be_hooked[hash % FILTER_SIZE];
}

static void fill_filter(void)
{
    const tl_import_hook *const tables[] = {tl_allocator_hooks, tl_mapping_hooks, tl_loader_hooks};
    for (size_t i = 0; i < TL_COUNT(tables); i++)
        for (const tl_import_hook *hook = tables[i]; hook->name; hook++)
            *filter_place(hook->name) = true;
    for (size_t i = 0; i < TL_COUNT(tl_heap_family); i++)
        *filter_place(tl_heap_family[i]) = true;
}

static const char *name_of(const tl_elf_object *object)
{
    return tl_base_name(object->dlpi_name);
}

static bool is_this_library(const tl_elf_object *object)
{
    return tl_object_holds(object, &is_undone);
}

/* A sanitizer's runtime passes for libc too. */
static bool is_libc(const tl_elf_object *object)
{
    return tl_object_export(object, "fopen");
}

static bool is_known_allocator(const tl_elf_object *object)
{
    const char *name = name_of(object);
    return tl_starts_with(name, "libjemalloc") || tl_starts_with(name, "libtcmalloc") ||
           tl_starts_with(name, "libmimalloc");
}

/* Who defines a function. The first is the one that the loader would choose. */
typedef struct definers {
    const char *name;
    void *first;
    bool first_is_libc, counts_all;
    unsigned count;
} definers;

static bool note_definer(const tl_elf_object *object, void *ctx)
{
    definers *all = ctx;
    void *function = tl_object_export(object, all->name);
    if (function && !all->count++) {
        all->first = function;
        all->first_is_libc = is_libc(object);
    }
    return function && !all->counts_all;
}

static definers definers_of(const char *name, bool counts_all)
{
    definers all = {.name = name, .counts_all = counts_all};
    tl_objects_each(note_definer, &all);
    return all;
}

bool tl_imports_have_other_allocator(void)
{
    return definers_of("malloc", true).count > 2;
}

static tl_import_hook *find_hook(tl_import_hook *table, const char *name)
{
    for (; table->name; table++)
        if (table->name[0] == name[0] && strcmp(table->name, name) == 0)
            return table;
    return NULL;
}

static tl_import_hook *find_any_hook(const char *name)
{
    if (!*filter_place(name))
        return NULL;
    tl_import_hook *hook = find_hook(tl_allocator_hooks, name);
    hook = hook ? hook : find_hook(tl_mapping_hooks, name);
    return hook ? hook : find_hook(tl_loader_hooks, name);
}

bool tl_imports_have_hook(const char *name)
{
    return find_any_hook(name);
}

/* Plug-ins that are loaded apart may each bring a definition of their own, and an import that is
 * still unbound does not tell which it will get. */
static bool is_ambiguous(const char *name, const void *first)
{
    tl_object definer;
    if (!tl_object_find((uintptr_t)first, &definer) || definer.permanent ||
        definers_of(name, true).count < 2)
        return false;
    tl_trace_note_detour("several plug-ins define %s", name);
    return true;
}

/* A hook passes calls to one function, so it serves only the imports that lead there. libc's strdup
 * needs none, as it calls malloc; mimalloc's does not. */
static void *hook_for(tl_import_hook *hook, const void *target)
{
    definers all = definers_of(hook->name, false);
    if (!all.first || (target != all.first && (is_ambiguous(hook->name, all.first) || target)) ||
        (all.first_is_libc && tl_starts_with(hook->name, "str")))
        return NULL;
    hook->next = all.first;
    return hook->hook;
}

/* RTLD_DEEPBIND has a library find libc's malloc before ours. An import that is still unbound will
 * end at libc's either way, unless there is a second allocator to choose from. */
static void *our_malloc_for(const char *name, const void *target)
{
    void *beneath = tl_heap_beneath(name);
    if (!beneath || (target ? target != beneath : tl_imports_have_other_allocator()))
        return NULL;
    void *ours = definers_of(name, false).first;
    return tl_is_in_this_library(ours) ? ours : NULL;
}

void *tl_imports_stand_in(const char *name, void *function)
{
    if (is_undone)
        return function;
    tl_import_hook *hook = find_any_hook(name);
    void *stand_in = hook ? hook_for(hook, function) : our_malloc_for(name, function);
    return stand_in ? stand_in : function;
}

/* Which of an object's calls are the program's own, and what has been learnt of the object. */
typedef struct importer {
    bool hooks_allocations, hooks_mappings, hooks_loader;
    bool reaches_other_malloc;
} importer;

static void *choose_hook(const tl_import *import, void *ctx)
{
    importer *from = ctx;
    const char *name = import->name;
    if ((name[0] == '_' && name[1] == 'Z') || !*filter_place(name)) /* C++'s `new` calls malloc */
        return NULL;
    from->reaches_other_malloc |=
        strcmp(name, "malloc") == 0 || strcmp(name, "free") == 0 || strcmp(name, "dlsym") == 0;
    if (import->is_own)
        return NULL;
    tl_import_hook *hook = from->hooks_allocations ? find_hook(tl_allocator_hooks, name) : NULL;
    if (!hook && from->hooks_mappings)
        hook = find_hook(tl_mapping_hooks, name);
    if (!hook && from->hooks_loader)
        hook = find_hook(tl_loader_hooks, name);
    return hook ? hook_for(hook, import->target) : our_malloc_for(name, import->target);
}

/* An allocator's calls serve blocks that are counted already. Our own strdup is hooked like any
 * other, since tl_heap_rehearse tests the hooks with it. */
static bool hook_object(const tl_elf_object *object, void *only_at)
{
    if (only_at && !tl_object_holds(object, only_at))
        return false;
    void *own_malloc = tl_object_export(object, "malloc");
    bool is_ours = tl_starts_with(name_of(object), "libtally") || is_this_library(object);
    bool is_counted = is_known_allocator(object) || own_malloc == tl_heap_beneath("malloc");
    importer from = {.hooks_allocations = !own_malloc || is_this_library(object),
                     .hooks_mappings = !is_ours && !is_counted,
                     .hooks_loader = !is_ours && !own_malloc};
    tl_rebind(object, choose_hook, &from);
    if (own_malloc && !from.reaches_other_malloc && !is_ours && !is_known_allocator(object) &&
        !is_libc(object))
        tl_trace_note_detour("%.100s has a malloc of its own, and calls it directly",
                             *name_of(object) ? name_of(object) : "the program");
    return only_at;
}

/* By the time that any library's constructor runs, all that was loaded at start-up is relocated. */
void tl_imports_hook_all(void)
{
    if (atomic_exchange(&has_begun, true))
        return;
    tl_heap_link();
    fill_filter();
    tl_objects_each(hook_object, NULL);
}

void tl_heap_code_loaded(const void *address)
{
    tl_object object;
    if (!has_begun) {
        tl_imports_hook_all();
    } else if (!is_undone && tl_object_find((uintptr_t)address, &object) && !object.permanent) {
        tl_objects_each(hook_object, (void *)address);
        tl_trace_measure_code();
    }
}

void *tl_imports_undo(const char *name, const void *target)
{
    is_undone = true;
    const tl_import_hook *hook = tl_is_in_this_library(target) ? find_any_hook(name) : NULL;
    return hook && hook->hook == target ? hook->next : NULL;
}
