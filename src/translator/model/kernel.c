/* Prices for the kernel's work, which is not simulated: system calls and page faults. They were
 * measured in a virtual machine with the usual mitigations, and leave out all waiting. */
#include "translator/model/charge.h"
#include "translator/model/model.h"
#include "translator/syscalls.h"

#include <sched.h>
#include <sys/mman.h>

/* In cycles. */
enum {
    ENTRY = 1350,      /* any call that is not listed */
    DESCRIPTOR = 2100, /* one that works on an open file */
    PATH = 5000,       /* one that looks a path up, or makes or ends an open file */
    MAPPING = 8000,    /* one that changes the address space */
    NETWORK = 6000,    /* one that sends, receives or connects */
    SYNC = 100000,     /* one that writes to a disk */
    NEW_THREAD = 60000,
    NEW_PROCESS = 500000, /* fork, and an exec that succeeds */
    VDSO = 90,            /* a reading of the clock, which natively stays in user space */
    PAGE_FAULT = 7000,    /* with clearing the page, and freeing it later */
    BYTES_PER_CYCLE = 6,
    PAGES_PER_FILE_FAULT = 16
};

typedef struct {
    uint32_t cycles;
    bool copies; /* as many bytes as it returns */
} syscall_price;

/* clang-format off */
static const syscall_price prices[] = {
    [SYS_read] = {DESCRIPTOR, true}, [SYS_write] = {DESCRIPTOR, true},
    [SYS_pread64] = {DESCRIPTOR, true}, [SYS_pwrite64] = {DESCRIPTOR, true},
    [SYS_readv] = {DESCRIPTOR, true}, [SYS_writev] = {DESCRIPTOR, true},
    [SYS_preadv] = {DESCRIPTOR, true}, [SYS_pwritev] = {DESCRIPTOR, true},
    [SYS_sendfile] = {DESCRIPTOR, true}, [SYS_copy_file_range] = {DESCRIPTOR, true},
    [SYS_getdents64] = {PATH, true}, [SYS_getrandom] = {DESCRIPTOR, true},
    [SYS_sendto] = {NETWORK, true}, [SYS_recvfrom] = {NETWORK, true},
    [SYS_sendmsg] = {NETWORK, true}, [SYS_recvmsg] = {NETWORK, true},
    [SYS_connect] = {NETWORK, false}, [SYS_accept] = {NETWORK, false},
    [SYS_accept4] = {NETWORK, false}, [SYS_socket] = {NETWORK, false},
    [SYS_fstat] = {DESCRIPTOR, false}, [SYS_ioctl] = {DESCRIPTOR, false},
    [SYS_poll] = {DESCRIPTOR, false}, [SYS_epoll_wait] = {DESCRIPTOR, false},
    [SYS_epoll_ctl] = {DESCRIPTOR, false}, [SYS_futex] = {DESCRIPTOR, false},
    [SYS_open] = {PATH, false}, [SYS_openat] = {PATH, false}, [SYS_close] = {PATH, false},
    [SYS_stat] = {PATH, false}, [SYS_lstat] = {PATH, false}, [SYS_newfstatat] = {PATH, false},
    [SYS_statx] = {PATH, false}, [SYS_access] = {PATH, false}, [SYS_readlink] = {PATH, false},
    [SYS_unlink] = {PATH, false}, [SYS_unlinkat] = {PATH, false}, [SYS_rename] = {PATH, false},
    [SYS_mkdir] = {PATH, false}, [SYS_pipe2] = {PATH, false}, [SYS_rt_sigreturn] = {PATH, false},
    [SYS_mmap] = {MAPPING, false}, [SYS_munmap] = {MAPPING, false}, [SYS_brk] = {MAPPING, false},
    [SYS_mremap] = {MAPPING, false}, [SYS_mprotect] = {MAPPING, false},
    [SYS_madvise] = {MAPPING, false},
    [SYS_fsync] = {SYNC, false}, [SYS_fdatasync] = {SYNC, false}, [SYS_msync] = {SYNC, false},
    [SYS_clone] = {NEW_THREAD, false}, [SYS_vfork] = {NEW_THREAD, false},
    [SYS_fork] = {NEW_PROCESS, false}, [SYS_execve] = {PATH, false},
    [SYS_execveat] = {PATH, false}};
/* clang-format on */

/* Pages that lie a multiple of 16 GiB apart share a slot, and one fault. A slot holds 0, or the tag
 * of its page that has been used. */
static uint16_t resident[TL_PAGE_SLOTS];

static uint16_t tag_of(uint64_t page)
{
    return (uint16_t)(page / TL_PAGE_SLOTS + 1);
}

/* The program's own variables and its first stack are left out, since the number of pages that they
 * span depends on the linker and on the environment. */
void tl_kernel_touch(tl_core *core, uint32_t operation, uint64_t page)
{
    uint64_t address = page << TL_PAGE_BITS;
    if (address < TL_MODULES_END || address >= TL_STACK_START || resident[page % TL_PAGE_SLOTS])
        return;
    resident[page % TL_PAGE_SLOTS] = tag_of(page);
    tl_stand_still(core, operation, TL_SIM_KERNEL_CYCLES, (uint64_t)PAGE_FAULT * TL_CYCLE);
}

void tl_kernel_map(tl_core *core, uint64_t start, uint64_t end, tl_mapping_kind kind)
{
    uint64_t first = start >> TL_PAGE_BITS, count = tl_page_up(end - start) >> TL_PAGE_BITS;
    for (uint64_t i = 0; i < TL_MIN(count, TL_PAGE_SLOTS); i++) {
        uint64_t slot = (first + i) % TL_PAGE_SLOTS;
        if (kind == TL_MAPPED_RESIDENT || (kind == TL_MAPPED_FILE && i % PAGES_PER_FILE_FAULT))
            resident[slot] = tag_of(first + i);
        else if (resident[slot] && (resident[slot] - 1UL) * TL_PAGE_SLOTS + slot - first < count)
            resident[slot] = 0;
    }
    tl_memory_forget(core, start, tl_page_up(end));
}

void tl_syscall_began(tl_core *core, uint32_t operation, const uint64_t *saved)
{
    enum { RAX, RDX, RSI, RDI };
    uint64_t number = (uint32_t)saved[RAX], first = saved[RDI];
    core->last_syscall = number;
    core->last_syscall_operation = operation;
    core->at.registers[TL_XMM_FRONT] = core->at.registers[TL_XMM_RETIRED];
    if (tl_vdso_serves(number, (int)first)) {
        tl_stand_still(core, operation, TL_SIM_COMPUTE_CYCLES, (uint64_t)VDSO * TL_CYCLE);
        return;
    }
    uint64_t cycles =
        number < TL_COUNT(prices) && prices[number].cycles ? prices[number].cycles : ENTRY;
    if (number == SYS_clone && !(first & CLONE_VM))
        cycles = NEW_PROCESS;
    tl_stand_still(core, operation, TL_SIM_KERNEL_CYCLES, cycles * TL_CYCLE);

    if (number == SYS_madvise && saved[RDX] == MADV_DONTNEED)
        tl_kernel_map(core, tl_page_down(first), first + saved[RSI], TL_MAPPED_FRESH);
    if (number == SYS_brk && first && first < core->last_break)
        tl_kernel_map(core, tl_page_up(first), tl_page_up(core->last_break), TL_MAPPED_FRESH);
}

void tl_syscall_ended(tl_core *core, uint32_t operation, const int64_t *result)
{
    uint64_t number = core->last_syscall;
    if (number == SYS_brk)
        core->last_break = (uint64_t)*result;
    if (number < TL_COUNT(prices) && prices[number].copies && *result > 0)
        tl_stand_still(core, operation, TL_SIM_KERNEL_CYCLES,
                       (uint64_t)*result * TL_CYCLE / BYTES_PER_CYCLE);
}

void tl_kernel_exec(tl_core *core)
{
    tl_stand_still(core, core->last_syscall_operation, TL_SIM_KERNEL_CYCLES,
                   (uint64_t)(NEW_PROCESS - PATH) * TL_CYCLE);
}
