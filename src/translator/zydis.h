/* Zydis, loaded by hand. With no dynamic linker of its own, the translator is untouched by the
 * program's LD_ variables, and starts sooner. */
#ifndef TL_TRANSLATOR_ZYDIS_H
#define TL_TRANSLATOR_ZYDIS_H

#include "translator/thread.h"

#include <Zydis/Zydis.h>
#include <elf.h>
#include <stdbool.h>

typedef struct {
    ZydisDecoder decoder;
    __typeof__(ZydisDecoderDecodeInstruction) *decode;
    __typeof__(ZydisDecoderDecodeOperands) *decode_operands;
    __typeof__(ZydisMnemonicGetString) *name_of;
} tl_zydis_library;

extern tl_zydis_library tl_zydis;

bool tl_zydis_load(const Elf64_auxv_t *auxv);

/* The encoding of the general register that `reg` is a part of, or else TL_REGISTERS. */
static inline unsigned tl_general_register(ZydisRegister reg)
{
    static const struct {
        ZydisRegister first, last;
        unsigned number;
    } runs[] = {{ZYDIS_REGISTER_RAX, ZYDIS_REGISTER_R15, TL_RAX},
                {ZYDIS_REGISTER_EAX, ZYDIS_REGISTER_R15D, TL_RAX},
                {ZYDIS_REGISTER_AX, ZYDIS_REGISTER_R15W, TL_RAX},
                {ZYDIS_REGISTER_AL, ZYDIS_REGISTER_BL, TL_RAX},
                {ZYDIS_REGISTER_AH, ZYDIS_REGISTER_BH, TL_RAX},
                {ZYDIS_REGISTER_SPL, ZYDIS_REGISTER_R15B, TL_RSP}};
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++)
        if (reg >= runs[i].first && reg <= runs[i].last)
            return runs[i].number + (reg - runs[i].first);
    return TL_REGISTERS;
}

/* That register's bit in a set of them, or else 0. */
static inline uint16_t tl_general_bit(ZydisRegister reg)
{
    return (uint16_t)(1U << tl_general_register(reg));
}

/* Zydis is ordinary code: it uses vector registers, and reads its stack guard through %fs. Between
 * these calls, the program's are put aside. */
void tl_zydis_enter(void);
void tl_zydis_leave(void);

#endif
