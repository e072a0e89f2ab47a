/* The calls that change the address space. They keep the map of regions true, and ask the kernel
 * for repeatable addresses in place of random ones. */
#include "translator/dispatch.h"
#include "translator/model/model.h"
#include "translator/paths/paths.h"
#include "translator/process.h"
#include "translator/profile.h"
#include "translator/regions.h"
#include "translator/runtime.h"
#include "translator/syscalls.h"

#include <sys/mman.h>
#include <sys/shm.h>

enum { ACCESS = PROT_READ | PROT_WRITE | PROT_EXEC, DONT_UNMAP = 4 };

static bool is_reserved(uint64_t start, uint64_t size)
{
    uint64_t end = tl_is_simulating() ? TL_REPLAY_END : TL_RESERVED_END;
    return start < end && size < TL_MAPS_END && start + size > TL_RESERVED_START;
}

static void keep_clear(const tl_system_call *call, uint64_t start, uint64_t size)
{
    if (is_reserved(start, size))
        tl_call_refuse(call, "maps memory at fixed addresses that the translator uses");
}

/* The translator reads code, so it can't be execute-only. */
static uint64_t readable(uint64_t protection)
{
    return protection & PROT_EXEC ? protection | PROT_READ : protection;
}

static void check_placement(const tl_system_call *call, uint64_t wanted, long result)
{
    if (!tl_failed(result) && (uint64_t)result != wanted && !tl_thread_is_quiet(call->thread))
        tl_hint(TL_HINT_ADDRESSES);
}

static bool is_good_hint(uint64_t address, uint64_t size)
{
    const uint64_t lowest = 65536; /* the usual vm.mmap_min_addr */
    return address >= lowest && !is_reserved(address, size) &&
           tl_regions_are_free(address, address + size);
}

long tl_on_mmap(tl_system_call *call)
{
    uint64_t *a = call->arguments, size = tl_page_up(a[1]), flags = a[3];
    bool has_file = !(flags & MAP_ANONYMOUS);
    /* glibc marks libraries with MAP_DENYWRITE, which the kernel ignores. */
    bool is_module = has_file && ((flags & MAP_DENYWRITE) || (a[2] & PROT_EXEC));
    bool is_fixed = flags & (MAP_FIXED | MAP_FIXED_NOREPLACE);
    bool is_ours_to_place = !is_fixed && !(flags & (MAP_32BIT | MAP_HUGETLB));
    if (is_fixed)
        keep_clear(call, a[0], size);
    if (is_ours_to_place && !is_good_hint(a[0], size))
        a[0] = tl_regions_place(size, is_module);
    a[2] = readable(a[2]);

    long result = is_ours_to_place
                      ? tl_map_near(tl_page_down(a[0]), a[1], a[2], flags, (int)a[4], a[5])
                      : tl_call_make(call);
    check_placement(call, tl_page_down(a[0]), result);
    if (tl_failed(result))
        return result;
    tl_region region = {.start = (uint64_t)result,
                        .end = (uint64_t)result + size,
                        .protection = a[2] & ACCESS,
                        .is_shared = flags & MAP_SHARED};
    if (is_module) {
        region.module = tl_profile_module((int)a[4]);
        region.bias = region.start - a[5];
    }
    tl_regions_add(region);
    if (is_module)
        tl_paths_note_module(region.start, region.end);
    tl_model_replay(call->thread);
    tl_model_map(call->thread, region.start, region.end,
                 flags & MAP_POPULATE || has_file ? TL_MAPPED_FILE : TL_MAPPED_FRESH);
    return result;
}

long tl_on_munmap(tl_system_call *call)
{
    uint64_t start = call->arguments[0], size = tl_page_up(call->arguments[1]);
    keep_clear(call, start, size);
    long result = tl_call_make(call);
    if (result == 0)
        tl_regions_remove(start, start + size);
    return result;
}

long tl_on_mprotect(tl_system_call *call)
{
    uint64_t *a = call->arguments, start = a[0], end = start + tl_page_up(a[1]);
    keep_clear(call, start, end - start);
    a[2] = readable(a[2]);
    long result = tl_call_make(call);
    const tl_region *first = tl_region_at(start);
    if ((a[2] & PROT_GROWSDOWN) && first)
        start = first->start;
    if (result == 0)
        tl_regions_protect(start, end, (int)(a[2] & ACCESS));
    return result;
}

/* Grows a mapping where it is, or else moves it to a place of our choosing. */
static long grow(const tl_system_call *call, uint64_t size)
{
    const uint64_t *a = call->arguments;
    long result = tl_syscall(SYS_mremap, a[0], a[1], size, 0);
    if (result != -ENOMEM)
        return result;
    uint64_t wanted = tl_regions_place(size, false);
    long place = tl_claim_near(wanted, size);
    if (!tl_failed(place)) {
        result = tl_syscall(SYS_mremap, a[0], a[1], size, MREMAP_MAYMOVE | MREMAP_FIXED, place);
        if (tl_failed(result))
            tl_syscall(SYS_munmap, place, size);
    }
    if (tl_failed(result))
        result = tl_call_make(call);
    check_placement(call, wanted, result);
    return result;
}

long tl_on_mremap(tl_system_call *call)
{
    const uint64_t *a = call->arguments;
    uint64_t old_size = tl_page_up(a[1]), size = tl_page_up(a[2]);
    if (a[3] & MREMAP_FIXED)
        keep_clear(call, a[4], size);
    bool grows = a[3] == MREMAP_MAYMOVE && old_size && size > old_size;
    long result = grows ? grow(call, size) : tl_call_make(call);
    if (tl_failed(result))
        return result;

    const tl_region *old = tl_region_at(a[0]);
    tl_region region = old ? *old : (tl_region){.protection = PROT_READ | PROT_WRITE};
    region.start = (uint64_t)result;
    region.end = region.start + size;
    if (region.bias)
        region.bias += region.start - a[0];
    if (!(a[3] & DONT_UNMAP))
        tl_regions_remove(a[0], a[0] + old_size);
    tl_model_replay(call->thread);
    if (region.start != a[0])
        tl_model_map(call->thread, region.start, region.start + old_size, TL_MAPPED_RESIDENT);
    if (size > old_size)
        tl_model_map(call->thread, region.start + old_size, region.end, TL_MAPPED_FRESH);
    tl_regions_add(region);
    return result;
}

/* The stack's region includes its room to grow, which is not mapped yet. */
static uint64_t first_mapped_page(uint64_t start, uint64_t end)
{
    for (uint64_t mapped = end; start < mapped;) {
        uint64_t middle = tl_page_down(start + (mapped - start) / 2);
        if (tl_syscall(SYS_msync, middle, end - middle, MS_ASYNC) == 0)
            mapped = middle;
        else
            start = middle + TL_PAGE;
    }
    return start;
}

static long lock_range(uint64_t start, uint64_t end, uint64_t flags)
{
    if (tl_syscall(SYS_msync, start, end - start, MS_ASYNC) < 0)
        start = first_mapped_page(start, end);
    long status = tl_syscall(SYS_mlock2, start, end - start, MLOCK_ONFAULT);
    /* mlockall passes over pages that cannot be read in, such as guard pages, so this may fail. */
    if (status == 0 && !(flags & MCL_ONFAULT))
        tl_syscall(SYS_mlock, start, end - start);
    return status;
}

/* The kernel would also lock the translator's reservations, which are far over the usual limit. So
 * the program's present mappings are locked one by one. */
long tl_on_mlockall(tl_system_call *call)
{
    uint64_t flags = call->arguments[0];
    if (!(flags & MCL_CURRENT) || (flags & ~(uint64_t)(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)))
        tl_call_pass(call);
    tl_syscall(SYS_munlockall); /* which ends an earlier MCL_FUTURE, as this call would */
    long status =
        lock_range(tl_process.first_break, tl_page_up((uint64_t)tl_syscall(SYS_brk, 0)), flags);
    for (const tl_region *r = tl_region_from(0); r && status == 0; r = tl_region_from(r->end))
        status = lock_range(r->start, r->end, flags);
    if (status == 0 && (flags & MCL_FUTURE))
        status = tl_syscall(SYS_mlockall, flags & ~(uint64_t)MCL_CURRENT);
    if (status < 0)
        tl_syscall(SYS_munlockall);
    return status;
}

long tl_on_shmat(tl_system_call *call)
{
    if (call->arguments[2] & SHM_EXEC)
        tl_call_refuse(call, "runs code from System V shared memory, which cannot be tracked");
    if (!call->arguments[1])
        tl_hint(TL_HINT_ADDRESSES);
    tl_call_pass(call);
}
