/* Compiled against Apple's headers and against the fakes, so that the two agree. */
#include <fcntl.h>
#include <libproc.h>
#include <mach/mach_time.h>
#include <stddef.h>

#define SIZE(type, bytes) _Static_assert(sizeof(struct type) == (bytes), #type)
#define AT(type, field, offset) _Static_assert(offsetof(struct type, field) == (offset), #field)
#define IS(name, value) _Static_assert((name) == (value), #name)

SIZE(rusage_info_v4, 296);
AT(rusage_info_v4, ri_user_time, 16);
AT(rusage_info_v4, ri_system_time, 24);
AT(rusage_info_v4, ri_proc_exit_abstime, 88);
AT(rusage_info_v4, ri_child_user_time, 96);
AT(rusage_info_v4, ri_child_system_time, 104);
AT(rusage_info_v4, ri_instructions, 248);
AT(rusage_info_v4, ri_cycles, 256);
SIZE(proc_taskinfo, 96);
AT(proc_taskinfo, pti_resident_size, 8);
AT(proc_taskinfo, pti_threadnum, 84);
SIZE(proc_threadinfo, 112);
AT(proc_threadinfo, pth_system_time, 8);
AT(proc_threadinfo, pth_run_state, 24);
AT(proc_threadinfo, pth_name, 48);
IS(RUSAGE_INFO_V4, 4);
IS(PROC_PIDTASKINFO, 4);
IS(PROC_PIDTHREADID64INFO, 15);
IS(PROC_PIDPATHINFO_MAXSIZE, 4096);
IS(TH_STATE_WAITING, 3);
IS(F_GETNOSIGPIPE, 74);
IS(KERN_SUCCESS, 0);
