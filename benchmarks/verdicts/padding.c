/* Code that never runs. It is linked before the changes and the libraries, and moves them by
 * PADDING bytes. It starts a page, so that they lie alike in every harness. */
#ifndef PADDING
#define PADDING "0"
#endif

__asm__(".text\n.balign 4096\n.skip 64 + " PADDING "\n");
