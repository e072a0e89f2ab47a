/* The same block nearly always follows, and a direct jump to it is faster than an indirect one:
 *
 *     cmp $FIRST_SUCCESSOR, %eax; je FIRST_SUCCESSOR; jmp *%rax
 *
 * Until it has run, the comparison is with 0, and the jump is a `jne` to code that links it. */
#include "translator/model/link.h"

#include "translator/model/block.h"
#include "translator/model/replay.h"
#include "translator/runtime.h"

/* Distances back from the jump's end. */
enum { DISPLACEMENT = 4, CONDITION = 5, EXPECTED = 10, BOTH_INSTRUCTIONS = 11 };
enum { CMP_EAX = 0x3d, JE = 0x84 };

void tl_link_next_record(uint32_t record_size)
{
    tl_assemble(TL_MOV, TL_RAX, tl_offset_from(TL_RBP, record_size));
    tl_assemble_addition(TL_RBP, record_size);
    while (tl_straddles_lines(tl_here() + BOTH_INSTRUCTIONS - EXPECTED, sizeof(uint32_t)) ||
           tl_straddles_lines(tl_here() + BOTH_INSTRUCTIONS - CONDITION, CONDITION))
        tl_put8(TL_NOP);
    tl_put8(CMP_EAX);
    tl_put32(0);
    tl_rare_begin(TL_IF_UNEQUAL);
    tl_assemble_trampoline(tl_replay_link_reached, (uint32_t)(uintptr_t)tl_rare_cursor);
    tl_assemble(TL_MOV, TL_RAX, tl_offset_from(TL_RBP, 0));
    tl_rare_end();
    tl_assemble(TL_UNARY, TL_AS_JMP, tl_in_register(TL_RAX));
}

/* Other threads may be running this code, so each store leaves it right. Of those that come here at
 * once, the first to clear the displacement goes on to link it. */
void tl_link_reached(TL_UNUSED tl_core *core, uint32_t jump_end, uint64_t next)
{
    volatile uint8_t *condition = (uint8_t *)(uintptr_t)(jump_end - CONDITION);
    volatile uint32_t *displacement = (uint32_t *)(uintptr_t)(jump_end - DISPLACEMENT);
    uint32_t unlinked = *displacement;
    if (next == (uint64_t)tl_replay_stop || !unlinked || *condition == JE ||
        !__atomic_compare_exchange_n(displacement, &unlinked, 0, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST))
        return;
    *condition = JE;
    *displacement = (uint32_t)next - jump_end;
    *(volatile uint32_t *)(uintptr_t)(jump_end - EXPECTED) = (uint32_t)next;
}
