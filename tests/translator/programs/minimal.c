/* minimal TURNS: built in unusual ways. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    unsigned long turns = strtoul(argv[argc - 1], NULL, 10);
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
    puts("done");
    return 0;
}
