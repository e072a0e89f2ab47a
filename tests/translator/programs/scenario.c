#include "scenario.h"

#include <string.h>

uint64_t turns;
char **arguments;

__asm__(".text; .globl spin; .type spin, @function\n"
        "spin: dec %rdi; jnz spin; ret\n"
        ".size spin, . - spin");

int main(int argc, char **argv)
{
    const scenario *const groups[] = {signal_scenarios,
                                      process_scenarios,
                                      code_scenarios,
                                      client_scenarios,
                                      host_scenarios,
                                      model_scenarios,
                                      NULL};
    REQUIRE(argc >= 3);
    setvbuf(stdout, NULL, _IONBF, 0);
    arguments = argv;
    turns = strtoull(argv[2], NULL, 10);
    for (const scenario *const *group = groups; *group; group++) {
        for (const scenario *s = *group; s->name; s++) {
            if (strcmp(s->name, argv[1]) == 0) {
                s->run();
                return 0;
            }
        }
    }
    return 98;
}
