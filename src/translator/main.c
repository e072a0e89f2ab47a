/* The translator is exec'd in the program's place, with its arguments and environment. It loads
 * the program and its dynamic linker as the kernel would, and translates from their first
 * instruction. If it can't, it execs the program, and the ledger says why. */
#include "translator/cache.h"
#include "translator/cpu.h"
#include "translator/dispatch.h"
#include "translator/image.h"
#include "translator/model/model.h"
#include "translator/paths/paths.h"
#include "translator/pauses.h"
#include "translator/process.h"
#include "translator/profile.h"
#include "translator/regions.h"
#include "translator/runtime.h"
#include "translator/signals.h"
#include "translator/trampolines.h"
#include "translator/zydis.h"

#include <asm/prctl.h>
#include <linux/prctl.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    int fd;
    uint64_t signal_mask;
    char path[TL_EXACT_PATH_SIZE];
} handover;

static _Noreturn void quit(const char *message)
{
    tl_syscall(SYS_write, STDERR_FILENO, message, strlen(message));
    for (;;)
        tl_syscall(SYS_exit_group, 126);
}

/* Leaves `*number` alone if the field is empty. */
static const char *parse_field(const char *text, uint64_t *number)
{
    if (*text != ',')
        *number = 0;
    for (; *text && *text != ','; text++)
        *number = *number << 4 | (uint64_t)(*text <= '9' ? *text - '0' : *text - 'a' + 10);
    return *text ? text + 1 : text;
}

/* Takes the variable out of the environment, and out of /proc's view of it. */
static void take_handover(char **envp, handover *given)
{
    while (*envp && !tl_starts_with(*envp, TL_HANDOVER))
        envp++;
    if (!*envp)
        quit("This is tally's counting translator. Use it through `tally stat --exact`.\n");
    uint64_t fd = UINT64_MAX;
    const char *path =
        parse_field(parse_field(*envp + strlen(TL_HANDOVER), &fd), &given->signal_mask);
    given->fd = (int)fd;
    tl_append(given->path, sizeof given->path, path);
    memset(*envp, 0, strlen(*envp));
    do
        envp[0] = envp[1];
    while (*envp++);
}

static bool map_ledger(int fd)
{
    long size = tl_syscall(SYS_lseek, fd, 0, SEEK_END);
    long address = tl_syscall(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    tl_syscall(SYS_close, fd);
    if (size < (long)sizeof(tl_ledger) || tl_failed(address) ||
        ((tl_ledger *)address)->version != TL_LEDGER_VERSION)
        return false;
    tl_process.ledger = (tl_ledger *)address;
    tl_process.appendix = tl_appendix_of(tl_process.ledger, (size_t)size);
    return true;
}

/* Moves the break from its random start to a fixed one, in steps that any machine can afford. */
static void fix_break(void)
{
    uint64_t now = tl_page_up((uint64_t)tl_syscall(SYS_brk, 0));
    while (now < TL_BREAK_START) {
        uint64_t next = TL_MIN(now + (128UL << 20), TL_BREAK_START);
        if ((uint64_t)tl_syscall(SYS_brk, next) != next)
            break;
        tl_syscall(SYS_munmap, now, next - now);
        now = next;
    }
    tl_process.first_break = now;
    if (now != TL_BREAK_START)
        tl_hint(TL_HINT_ADDRESSES);
}

static bool preloads_sanitizer(char *const *envp)
{
    for (; *envp; envp++)
        for (const char *at = tl_past_prefix(*envp, "LD_PRELOAD="); at && *at; at++)
            if (tl_starts_with(at, "libasan") || tl_starts_with(at, "libtsan") ||
                tl_starts_with(at, "liblsan") || tl_starts_with(at, "libclang_rt.asan"))
                return true;
    return false;
}

/* Returns why it could not, or NULL. */
static const char *load(tl_startup *startup, tl_program_files *program)
{
    if (tl_program_open(program, startup->path) < 0)
        return program->why;
    if (preloads_sanitizer(startup->envp))
        return "has a sanitizer in LD_PRELOAD; count it without";
    if (!tl_cpu_start())
        return "was not counted: " TL_LEVEL_TOO_HIGH;
    if (!tl_zydis_load(startup->auxv))
        return "was not counted: " TL_ZYDIS_NAME
               " could not be loaded; install the version of Zydis that tally was built with";
    if (!tl_thread_create() || !tl_regions_start() || !tl_profile_start() || !tl_cache_start())
        return "was not counted: the translator needs 1 GiB of address space (ulimit -v), and "
               "memory that is both writable and executable";
    fix_break();
    if (!tl_paths_start())
        return "was not profiled: that needs 5 GiB of address space (ulimit -v)";
    if (!tl_model_start())
        return "was not simulated: that needs 6 GiB of address space (ulimit -v)";
    if (!tl_image_load(&program->executable, false, &startup->executable) ||
        (program->linker.fd >= 0 && !tl_image_load(&program->linker, false, &startup->linker)))
        return "could not be loaded by the translator";
    tl_threads->registers[TL_RSP] = tl_stack_build(startup);
    if (!tl_threads->registers[TL_RSP])
        return "was not counted: there is no room for its stack";
    tl_path_of(program->executable.fd, tl_process.executable, sizeof tl_process.executable);
    tl_program_close(program);
    return NULL;
}

static _Noreturn void run(const tl_startup *startup, uint64_t signal_mask)
{
    tl_thread *thread = tl_threads;
    thread->signal_mask = signal_mask;
    thread->pause.suspensions = 1;
    tl_process.thread_count = 1;
    tl_pauses_start(startup);
    tl_syscall(SYS_prctl, PR_SET_NAME, tl_base_name(startup->path));
    tl_signals_start(thread);
    tl_syscall(SYS_arch_prctl, ARCH_SET_GS, thread);
    tl_lock();
    tl_continue(thread, startup->linker.entry ? startup->linker.entry : startup->executable.entry);
}

void tl_main(uint64_t *stack)
{
    static handover given;
    static tl_program_files program;
    char **argv = (char **)(stack + 1), **envp = argv + stack[0] + 1, **auxv = envp;
    while (*auxv++)
        continue;
    tl_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &(uint64_t){UINT64_MAX}, &given.signal_mask, 8);
    take_handover(envp, &given);

    tl_startup startup = {.path = given.path,
                          .program = &program,
                          .argv = argv,
                          .envp = envp,
                          .auxv = (const Elf64_auxv_t *)auxv};
    if (map_ledger(given.fd)) {
        const char *why = load(&startup, &program);
        if (!why)
            run(&startup, given.signal_mask);
        tl_fault_add(&tl_process.ledger->refusal, given.path, why);
    }
    tl_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &given.signal_mask, 0, 8);
    tl_syscall(SYS_execve, given.path, argv, envp);
    quit("tally: the program could not be run\n");
}
