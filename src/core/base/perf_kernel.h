/* Every call to the kernel's perf interface. Tests put a fake kernel beneath these. */
#ifndef TL_CORE_BASE_PERF_KERNEL_H
#define TL_CORE_BASE_PERF_KERNEL_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef volatile struct perf_event_mmap_page tl_perf_page;

/* These return a negative errno on failure, and may change errno. An event that stays open in a
 * host goes into a tl_descriptor. */
int tl_perf_open(struct perf_event_attr *attr, pid_t thread, int leader);
int tl_perf_control(int fd, unsigned long request, void *argument);
long tl_perf_read(int fd, uint64_t *words, size_t count);
void tl_perf_close(int fd);

/* NULL on failure, as when the quota of locked memory is spent. */
const tl_perf_page *tl_perf_map(int fd);
void tl_perf_unmap(const tl_perf_page *page);

#endif
