/* exec, which starts the translator afresh on the new program. */
#include "translator/model/model.h"
#include "translator/process.h"
#include "translator/runtime.h"
#include "translator/syscalls.h"

#include <fcntl.h>
#include <sys/stat.h>

void tl_exec_note_failure(tl_thread *thread)
{
    if (thread->tried_exec)
        tl_process.ledger->foreign.count--;
    thread->tried_exec = false;
}

/* Lets the kernel decide: the exec may yet fail, and then nothing has been lost. */
static _Noreturn void exec_natively(const tl_system_call *call, const char *path, const char *why)
{
    tl_fault_add(&tl_process.ledger->foreign, path, why);
    call->thread->tried_exec = true;
    tl_call_pass(call);
}

static int descriptor_named(const char *path)
{
    const char *digits = tl_past_prefix(path, "/proc/self/fd/");
    int fd = 0;
    if (!digits)
        digits = tl_past_prefix(path, "/dev/fd/");
    if (!digits || strlen(digits) > 8)
        return -1;
    for (; *digits >= '0' && *digits <= '9'; digits++)
        fd = fd * 10 + (*digits - '0');
    return *digits ? -1 : fd;
}

/* Finds a path that means the same after the exec, when descriptors may have closed. Returns
 * whether it is just the one that the program gave. */
static bool find_lasting_path(int folder, const char *name, char *path)
{
    path[0] = '\0';
    if (tl_names_own_executable(folder, name)) {
        tl_append(path, TL_EXACT_PATH_SIZE, tl_process.executable);
    } else if (descriptor_named(name) >= 0) {
        tl_path_of(descriptor_named(name), path, TL_EXACT_PATH_SIZE);
    } else if (folder != AT_FDCWD && name[0] != '/') {
        tl_path_of(folder, path, TL_EXACT_PATH_SIZE);
        tl_append(path, TL_EXACT_PATH_SIZE, name[0] ? "/" : "");
        tl_append(path, TL_EXACT_PATH_SIZE, name);
    } else {
        tl_append(path, TL_EXACT_PATH_SIZE, name);
        return true;
    }
    return false;
}

/* Returns how many variables there are, or -1 if the kernel would find a bad pointer. */
static long count_variables(const uint64_t *envp, bool *has_handover)
{
    long count = 0;
    for (; envp; count++) {
        if (!tl_can_read((uint64_t)&envp[count], sizeof *envp))
            return -1;
        if (!envp[count])
            break;
        if (!tl_can_read_string(envp[count]))
            return -1;
        *has_handover |= tl_starts_with((const char *)envp[count], TL_HANDOVER);
    }
    return count;
}

/* The room stays with the thread, since a vforked child could never free it. */
static const char **copy_variables(tl_thread *thread, const void *envp, size_t count)
{
    size_t size = tl_page_up((count + 2) * sizeof(char *));
    if (size > thread->vectors_size) {
        thread->vectors = tl_reserve(size);
        thread->vectors_size = thread->vectors ? size : 0;
    }
    if (thread->vectors && count)
        memcpy(thread->vectors, envp, count * sizeof(char *));
    return thread->vectors;
}

static long reopen_ledger(void)
{
    struct stat file = {0};
    /* The launcher may have gone, and its number been reused: look before opening. */
    if (tl_syscall(SYS_stat, tl_process.ledger->path, &file) < 0 ||
        file.st_ino != tl_process.ledger->inode)
        return -ENOENT;
    return tl_syscall(SYS_open, tl_process.ledger->path, O_RDWR);
}

/* Signals stay blocked until the next translator sets the mask that is handed to it. */
static long exec_translator(tl_thread *thread, uint64_t argv, const char **envp)
{
    tl_model_count_exec(thread);
    if (thread->is_vforked) {
        tl_process.ledger->running++;
        tl_unlock();
    } else {
        tl_process_hand_in();
    }
    long status = tl_syscall(SYS_execve, tl_process.ledger->translator, argv, envp);
    if (thread->is_vforked) {
        tl_lock();
        tl_process.ledger->running--;
    }
    return status;
}

static long hand_over(const tl_system_call *call, const char *path, uint64_t argv,
                      const uint64_t *envp)
{
    bool is_nested = false;
    long count = count_variables(envp, &is_nested);
    if (count < 0)
        return -EFAULT;
    if (is_nested)
        exec_natively(call, tl_process.executable,
                      "makes exact counts of its own, which don't nest");
    const char **variables = copy_variables(call->thread, envp, (size_t)count);
    if (!variables)
        exec_natively(call, path, "was started with too little address space (ulimit -v)");
    long fd = reopen_ledger();
    if (fd < 0)
        exec_natively(call, path,
                      "was started by a process that cannot reach tally through /proc, as after "
                      "a change of user or of root");

    char handover[TL_EXACT_PATH_SIZE + 64] = TL_HANDOVER;
    tl_append_number(handover, sizeof handover, (uint64_t)fd, 16);
    tl_append(handover, sizeof handover, ",");
    tl_append_number(handover, sizeof handover, call->thread->signal_mask, 16);
    tl_append(handover, sizeof handover, ",");
    tl_append(handover, sizeof handover, path);
    variables[count] = handover;
    variables[count + 1] = NULL;
    exec_translator(call->thread, argv, variables);
    tl_syscall(SYS_close, fd);
    exec_natively(call, path, "was started by a process that cannot run the translator");
}

long tl_on_exec(tl_system_call *call)
{
    bool is_at = call->number == SYS_execveat;
    const uint64_t *a = call->arguments + is_at;
    if (!tl_can_read_string(a[0]))
        return -EFAULT;
    char path[TL_EXACT_PATH_SIZE];
    bool is_as_given =
        find_lasting_path(is_at ? (int)call->arguments[0] : AT_FDCWD, (const char *)a[0], path);

    tl_program_files program;
    int status = tl_program_open(&program, path);
    if (status == -ENOENT && is_as_given)
        return status;
    if (status < 0)
        exec_natively(call, path, program.why);
    tl_program_close(&program);
    return hand_over(call, path, a[1], (const uint64_t *)a[2]);
}
