/* Takes a great many quick steps, and after a line of input, slow ones. */
#include <poll.h>
#include <string.h>
#include <tally/span.h>
#include <unistd.h>

int main(int count, char **words)
{
    /* With an argument, it writes over its environment, as a server that sets its title does. */
    for (char **entry = environ; count > 1 && *entry; entry++) {
        char *original = *entry;
        *entry = strdup(original);
        memset(original, *words[1], strlen(original));
    }
    for (struct pollfd input = {.events = POLLIN}; poll(&input, 1, 1) == 0;) {
        for (int i = 0; i < 1000; i++) {
            TALLY_SPAN("step");
        }
    }
    for (int i = 0; i < 10000; i++) {
        TALLY_SPAN("step");
        usleep(10000);
    }
    return 0;
}
