/* Prints its id, and then the number of each signal that it gets, until its input ends. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void echo(int number)
{
    char line[] = {(char)('0' + number / 10), (char)('0' + number % 10), '\n'};
    if (write(STDOUT_FILENO, line, sizeof line) < 0)
        _exit(1);
}

int main(int argc, char **argv)
{
    static const int caught[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGWINCH};
    struct sigaction action = {.sa_handler = echo, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof caught / sizeof caught[0]; i++)
        sigaction(caught[i], &action, NULL);
    if (argc > 1 && argv[1][0] == 'g')
        setpgid(0, 0);
    printf("%d\n", (int)getpid());
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}
