/* Zydis, loaded by hand. With no dynamic linker of its own, the translator is untouched by the
 * program's LD_ variables, and starts sooner. */
#ifndef TL_TRANSLATOR_ZYDIS_H
#define TL_TRANSLATOR_ZYDIS_H

#include <Zydis/Zydis.h>
#include <elf.h>
#include <stdbool.h>

typedef struct {
    ZydisDecoder decoder;
    __typeof__(ZydisDecoderDecodeInstruction) *decode;
    __typeof__(ZydisDecoderDecodeOperands) *decode_operands;
} tl_zydis_library;

extern tl_zydis_library tl_zydis;

bool tl_zydis_load(const Elf64_auxv_t *auxv);

/* Zydis is ordinary code: it uses vector registers, and reads its stack guard through %fs. Between
 * these calls, the program's are put aside. */
void tl_zydis_enter(void);
void tl_zydis_leave(void);

#endif
