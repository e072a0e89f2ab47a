#include "translator/model/replay.h"

_Static_assert(offsetof(tl_core, fetch_threshold) == 0, "THRESHOLD");
_Static_assert(offsetof(tl_core, window_position) == 8, "POSITION");
_Static_assert(offsetof(tl_core, block_clock) == 12, "CLOCK");
_Static_assert(offsetof(tl_core, block_ticks) == 16, "TICKS");
_Static_assert(offsetof(tl_core, is_in_gap) == 24, "IN_GAP");
_Static_assert(offsetof(tl_core, at.registers) == 28, "MOMENTS");
_Static_assert(TL_XMM_FRONT == 0 && TL_XMM_RETIRED == 1 && TL_XMM_ISSUE == 2, "xmm0 to xmm2");

/* The translator's C uses no vector register, so calls leave the other moments alone. */
__asm__(".set THRESHOLD, 0; .set POSITION, 8; .set CLOCK, 12; .set TICKS, 16\n"
        ".set IN_GAP, 24; .set MOMENTS, 28\n"
        ".macro each_xmm do\n"
        "    \\do 0; \\do 1; \\do 2; \\do 3; \\do 4; \\do 5; \\do 6; \\do 7\n"
        "    \\do 8; \\do 9; \\do 10; \\do 11; \\do 12; \\do 13; \\do 14; \\do 15\n"
        ".endm\n"
        ".macro save_xmm n; movups %xmm\\n, 16 * \\n(%rsp); .endm\n"
        ".macro restore_xmm n; movups 16 * \\n(%rsp), %xmm\\n; .endm\n"
        ".macro load_moment n; movd MOMENTS + 4 * \\n(%rbx), %xmm\\n; .endm\n"
        ".macro store_moment n; movd %xmm\\n, MOMENTS + 4 * \\n(%rbx); .endm\n"
        ".macro record_code name\n"
        "    .p2align 3; .long 0, \\name; .globl \\name; \\name:\n"
        ".endm\n"
        ".macro dispatch\n"
        "    mov (%rbp), %eax; cmpb $0, IN_GAP(%rbx); cmovne -4(%rax), %eax; jmp *%rax\n"
        ".endm\n"
        ".macro trampoline name\n"
        ".globl tl_replay_\\name; .p2align 4; tl_replay_\\name:\n"
        "    push %rcx; push %rdx\n"
        "    store_moment 0; store_moment 1; store_moment 2\n"
        "    mov %r15d, CLOCK(%rbx); mov %r14, TICKS(%rbx)\n"
        "    mov %rbx, %rdi; mov %rax, %rdx\n"
        "    call tl_\\name\n"
        "    load_moment 0; load_moment 1\n"
        "    mov THRESHOLD(%rbx), %r12; mov CLOCK(%rbx), %r15d; mov TICKS(%rbx), %r14\n"
        "    pop %rdx; pop %rcx\n"
        "    ret\n"
        ".endm\n"

        ".pushsection .text\n"
        ".globl tl_replay_run; tl_replay_run:\n"
        "    push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
        "    sub $256, %rsp\n"
        "    each_xmm save_xmm\n"
        "    mov %rdi, %rbx; mov %rsi, %rbp\n"
        "    each_xmm load_moment\n"
        "    mov THRESHOLD(%rbx), %r12; mov POSITION(%rbx), %r13d; mov CLOCK(%rbx), %r15d\n"
        "    mov TICKS(%rbx), %r14\n"
        "    dispatch\n"

        ".globl tl_replay_lacks_code; tl_replay_lacks_code:\n"
        "    mov $1, %edx; jmp 1f\n"
        "record_code tl_replay_stop\n"
        "    xor %edx, %edx\n"
        "1:  mov %rbp, %rax; mov %r14, TICKS(%rbx)\n"
        "    mov %r13d, POSITION(%rbx); mov %r15d, CLOCK(%rbx)\n"
        "    each_xmm store_moment\n"
        "    each_xmm restore_xmm\n"
        "    add $256, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx\n"
        "    ret\n"

        "record_code tl_replay_syscall_result\n"
        "    mov 4(%rbp), %esi; lea 8(%rbp), %rax\n"
        "    call tl_replay_syscall_ended\n"
        "    add $16, %rbp\n"
        "    dispatch\n"

        "record_code tl_replay_account\n"
        "    mov 8(%rbp), %rax\n"
        "    call tl_replay_account_changed\n"
        "    add $16, %rbp\n"
        "    dispatch\n"

        "trampoline link_reached; trampoline account_changed; trampoline block_changed\n"
        "trampoline countdown_ended\n"
        "trampoline load_missed; trampoline store_missed; trampoline prefetch_missed\n"
        "trampoline load_blocked; trampoline page_left_tlb\n"
        "trampoline fetch_missed; trampoline mispredicted\n"
        "trampoline atomic_ran; trampoline repeat_ran\n"
        "trampoline syscall_began; trampoline syscall_ended\n"
        ".popsection\n");
