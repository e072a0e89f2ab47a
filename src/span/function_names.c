#include "span/function_names.h"

#include "base/format.h"
#include "base/variables.h"
#include "meter/heap.h"
#include "report/pattern.h"
#include "span/lock.h"
#include "span/names.h"
#include "span/settings.h"
#include "symbols/symbols.h"
#include <link.h>
#include <string.h>
#include <unistd.h>

typedef struct location {
    uintptr_t address; /* becomes the offset in the module */
    char module[1024];
} location;

static pthread_mutex_t users = PTHREAD_MUTEX_INITIALIZER;
static tl_symbols *_Atomic symbols;

static int search_module(struct dl_phdr_info *module, TL_UNUSED size_t size, void *ctx)
{
    location *where = ctx;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t offset = where->address - module->dlpi_addr;
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz) {
            where->address = offset;
            tl_format(where->module, sizeof where->module, "%s", module->dlpi_name);
            return 1;
        }
    }
    return 0;
}

static void locate(location *where)
{
    if (dl_iterate_phdr(search_module, where) && !where->module[0] &&
        readlink("/proc/self/exe", where->module, sizeof where->module - 1) < 0)
        tl_format(where->module, sizeof where->module, "%s", program_invocation_name);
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
    const char *slash = strrchr(where->module, '/');
    if (found)
        tl_format(name, size, "%s", found);
    else
        tl_format(name, size, "%s+%#zx", slash ? slash + 1 : where->module, (size_t)where->address);
    if (!found && table && tl_symbols_why(table))
        tl_settings_warn("functions have no names: %s", tl_symbols_why(table));
}

uint32_t tl_function_name(const void *function)
{
    TL_KEEP_ERRNO;
    TL_NO_CANCEL;
    location where = {(uintptr_t)function, ""};
    char name[TL_LONGEST_NAME + 1];
    tl_heap_ignore(true);
    locate(&where);
    find_name(&where, name, sizeof name);
    tl_heap_ignore(false);
    const char *filter = tl_variable_get(TL_TALLY_FUNCTIONS);
    return !filter || tl_patterns_admit(filter, name) ? tl_name_add(name) : 0;
}
