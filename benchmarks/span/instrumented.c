/* Built with -finstrument-functions. */
void instrumented(void);

void instrumented(void)
{
    __asm__ volatile("");
}
