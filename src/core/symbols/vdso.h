/* The code that Linux maps into every process. Each 64-bit one has the same as we do. */
#ifndef TL_CORE_SYMBOLS_VDSO_H
#define TL_CORE_SYMBOLS_VDSO_H

#include "core/base/file.h"
#include <elf.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline const Elf64_Ehdr *tl_vdso_image(void)
{
    return (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
}

/* A descriptor of a file that holds it, or -1. The section headers are its last part. */
static inline int tl_vdso_open(void)
{
    const Elf64_Ehdr *image = tl_vdso_image();
    int fd = image ? (int)syscall(SYS_memfd_create, "vdso", 1 /* MFD_CLOEXEC */) : -1;
    if (fd >= 0 &&
        tl_write_all(fd, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize) !=
            0) {
        close(fd);
        return -1;
    }
    return fd;
}

#endif
