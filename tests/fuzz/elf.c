/* Any file can be taken for a sampled program: its unwind tables and its instructions are read. */
#include "measure/sampling/instructions.h"
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    enum { CODE_BYTES = 512, STRIDE = 7 };
    tl_elf_code code;
    int fd = memfd_create("program", 0);
    if (write(fd, bytes, size) == (ssize_t)size && tl_elf_code_open(&code, fd)) {
        for (uint64_t offset = 0; offset < CODE_BYTES; offset += STRIDE) {
            uint64_t address = tl_elf_code_address(&code, code.segments[0].offset + offset);
            uint64_t function;
            tl_elf_code_rule(&code, address, &function);
            tl_elf_code_go_function(&code, address);
            tl_call_before(&code, address);
            tl_frame_size(&code, function);
        }
        tl_elf_code_close(&code);
    }
    tl_elf_has_symbol(fd, "main");
    close(fd);
    return 0;
}
