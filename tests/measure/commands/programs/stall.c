/* Reads "fast" or "slow", and runs as many instructions for either. The slow ones are fences, so
 * only a clock can tell the two apart. Any other input is an error. */
#include <stdio.h>
#include <string.h>

enum { TURNS = 1000000 };

__attribute__((noinline)) static void glide(void)
{
    for (int i = 0; i < TURNS; i++)
        __asm__ volatile("nop; nop; nop");
}

__attribute__((noinline)) static void stall(void)
{
    for (int i = 0; i < TURNS; i++)
        __asm__ volatile("mfence; lfence; mfence");
}

int main(void)
{
    char word[8] = "";
    if (!fgets(word, sizeof word, stdin))
        return 1;
    if (strcmp(word, "fast") == 0)
        glide();
    else if (strcmp(word, "slow") == 0)
        stall();
    else
        return 1;
    return 0;
}
