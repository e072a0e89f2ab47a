#include "runtime/span/function_names.h"

#include "core/base/format.h"
#include "core/base/strings.h"
#include "core/base/variables.h"
#include "core/symbols/symbols.h"
#include "core/view/pattern.h"
#include "runtime/meter/heap.h"
#include "runtime/process/lock.h"
#include "runtime/process/warnings.h"
#include "runtime/span/names.h"
#include "runtime/stacks/object.h"
#include <dlfcn.h>
#include <string.h>

typedef struct location {
    uintptr_t address; /* becomes the offset in the module */
    char module[1024];
} location;

static pthread_mutex_t users = PTHREAD_MUTEX_INITIALIZER;
static tl_symbols *_Atomic symbols;

static void locate(location *where)
{
    tl_object object;
    if (!tl_object_find(where->address, &object))
        return;
    where->address -= object.bias;
    const char *path = tl_object_path(&object, where->module, sizeof where->module);
    if (path != where->module)
        tl_format(where->module, sizeof where->module, "%s", path);
}

/* With no debug information to read, the loader may still know the name. */
static bool ask_loader(const void *function, char *name, size_t size)
{
    Dl_info found;
    return !TL_ON_LINUX && dladdr(function, &found) && found.dli_saddr == function &&
           found.dli_sname && tl_format(name, size, "%s", found.dli_sname);
}

/* Another thread may have been using the symbols. */
static void forget_symbols(void)
{
    if (pthread_mutex_trylock(&users) != 0)
        symbols = NULL;
    users = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

/* Loading libdw takes the loader's lock, under which constructors run, so ours must not be held. */
static tl_symbols *get_symbols(void)
{
    tl_symbols *mine, *none = NULL;
    if (symbols || tl_symbols_open(&mine) != 0)
        return symbols;
    if (atomic_compare_exchange_strong(&symbols, &none, mine))
        pthread_atfork(NULL, NULL, forget_symbols);
    else
        tl_symbols_close(mine);
    return symbols;
}

static void find_name(const location *where, char *name, size_t size)
{
    tl_symbols *table = get_symbols();
    TL_HOLD(&users);
    const char *found =
        table ? tl_symbols_find(table, where->module, where->address).function : NULL;
    if (found)
        tl_format(name, size, "%s", found);
    else
        tl_format(name, size, "%s+%#zx", tl_base_name(where->module), (size_t)where->address);
    if (!found && table && tl_symbols_why(table))
        tl_process_warn("functions have no names: %s", tl_symbols_why(table));
}

uint32_t tl_function_name(const void *function)
{
    TL_KEEP_ERRNO;
    TL_NO_CANCEL;
    location where = {(uintptr_t)function, ""};
    char name[TL_LONGEST_NAME + 1];
    tl_heap_ignore(true);
    locate(&where);
    if (!ask_loader(function, name, sizeof name))
        find_name(&where, name, sizeof name);
    tl_heap_ignore(false);
    const char *filter = tl_variable_get(TL_TALLY_FUNCTIONS);
    return !filter || tl_patterns_admit(filter, name) ? tl_name_add(name) : 0;
}
