/* The input chooses machine code. The translator must count it as single-stepping does, and leave
 * the same state. It runs in a process of its own, so a copy of its decoder gives the coverage. */
#include "core/base/format.h"
#include "translator/cpu.h"
#include "translator/decode.h"
#include "translator/programs/generate.h"
#include "translator/run.h"
#include "translator/zydis.h"

#include "fuzz/entry.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_CHOICES = 2048 };

tl_zydis_library tl_zydis = {.decode = ZydisDecoderDecodeInstruction,
                             .decode_operands = ZydisDecoderDecodeOperands,
                             .name_of = ZydisMnemonicGetString};

bool tl_cpu_is_native(void)
{
    return true;
}

static size_t inputs, faulted;

static void check_progress(void)
{
    fprintf(stderr, "Compared %zu functions; %zu more faulted natively\n", inputs - faulted,
            faulted);
    if (inputs == faulted)
        abort();
}

static void decode_all(const uint8_t *data, size_t size)
{
    static uint8_t code[CODE_SIZE + sizeof(machine)];
    size_t length = generate_chosen(code, data, size);
    tl_instruction instruction;
    tl_operation operation;
    for (size_t at = 0; at < length; at += instruction.length) {
        tl_decode((uint64_t)(code + at), length - at, true, &instruction, &operation);
        if (instruction.kind >= TL_TRUNCATED)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char hex[2 * MOST_CHOICES + 1];
    if (size < 2 || size > MOST_CHOICES)
        return 0;
    if (inputs++ == 0) {
        ZydisDecoderInit(&tl_zydis.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        atexit(check_progress);
    }
    decode_all(data + 1, size - 1);
    for (size_t i = 0; i < size; i++)
        tl_format(hex + 2 * i, 3, "%02x", data[i]);

    run r;
    tl_exact_options options = {.level = TL_CPU_NATIVE,
                                .profiling = data[0] & 16 ? TL_PROFILE_WHOLE : 0,
                                .simulate = data[0] & 64 ? &tl_sim_standard : NULL};
    run_command(&r, COMMAND(getenv("SEQUENCES"), data[0] & 32 ? "threaded" : "plain", hex),
                (run_options){.exact = options});
    if (r.status) {
        fprintf(stderr, "status %d: %s%s\n", r.status, run_output(&r), r.launch.why);
        abort();
    }
    faulted += *run_output(&r) != 0;
    run_free(&r);
    return 0;
}
