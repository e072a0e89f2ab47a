/* Unused code and data, which move everything that is linked after them. */
__asm__(".text; .globl unused_function; unused_function: .fill 5000, 1, 0x90; ret\n"
        ".data; .fill 1240, 1, 1\n"
        ".section .rodata; .fill 4136, 1, 1\n"
        ".bss; .zero 9000\n"
        ".text");
