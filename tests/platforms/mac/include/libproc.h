/* Only the fields that tally reads are named. layout.c holds them to Apple's own headers. */
#ifndef FAKE_LIBPROC_H
#define FAKE_LIBPROC_H

#include <stdint.h>

enum { RUSAGE_INFO_V4 = 4, PROC_PIDTASKINFO = 4, PROC_PIDTHREADID64INFO = 15 };
enum { PROC_PIDPATHINFO_MAXSIZE = 4096 };
enum {
    TH_STATE_RUNNING = 1,
    TH_STATE_STOPPED,
    TH_STATE_WAITING,
    TH_STATE_UNINTERRUPTIBLE,
    TH_STATE_HALTED
};

typedef void *rusage_info_t;

struct rusage_info_v4 {
    uint64_t first[2], ri_user_time, ri_system_time;
    uint64_t second[7], ri_proc_exit_abstime, ri_child_user_time, ri_child_system_time;
    uint64_t third[17], ri_instructions, ri_cycles;
    uint64_t last[4];
};

struct proc_taskinfo {
    uint64_t first, pti_resident_size, second[4];
    int32_t third[9], pti_threadnum, last[2];
};

struct proc_threadinfo {
    uint64_t pth_user_time, pth_system_time;
    int32_t first[2], pth_run_state, second[5];
    char pth_name[64];
};

int proc_pid_rusage(int pid, int flavour, rusage_info_t *usage);
int proc_pidinfo(int pid, int flavour, uint64_t argument, void *info, int size);
int proc_pidpath(int pid, void *path, uint32_t size);

#endif
