/* Runs a seccomp filter as the kernel would, to learn what it will do to a system call. */
#ifndef TL_RUNTIME_FILTER_PROGRAM_H
#define TL_RUNTIME_FILTER_PROGRAM_H

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdint.h>

/* The filter's answer, such as SECCOMP_RET_ALLOW. Jumps only go forward, so it takes at most one
 * step for each instruction. One that the kernel would not accept gives SECCOMP_RET_KILL. */
uint32_t tl_filter_program_run(const struct sock_fprog *program, const struct seccomp_data *call);

#endif
