/* Any seccomp filter ends, within its own instructions and the call that it is shown. */
#include "runtime/filter/program.h"
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    size_t count = size / sizeof(struct sock_filter) % (BPF_MAXINSNS + 1);
    struct sock_fprog program = {(unsigned short)count, malloc(count * sizeof *program.filter + 1)};
    memcpy(program.filter, bytes, count * sizeof *program.filter);
    tl_filter_program_run(&program, &(struct seccomp_data){.nr = (int)size});
    free(program.filter);
    return 0;
}
