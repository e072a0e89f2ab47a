// Exceptions through instrumented functions, in shapes that a catcher may take.
#include <unistd.h>

#define APART __attribute__((noinline))

APART void thrower(int i)
{
    if (i % 2)
        throw i;
}

APART void middle(int i)
{
    thrower(i);
}

APART void small_frame()
{
    __asm__ volatile("");
}

APART void large_frame()
{
    char room[3000];
    __asm__ volatile("" : : "r"(room) : "memory");
}

static inline void inlined(int i)
{
    middle(i);
}

APART void then_calls(void (*next)())
{
    for (int i = 0; i < 6; i++) {
        try {
            middle(i);
        } catch (int) {
            usleep(5000);
        }
        next();
    }
}

APART void retries()
{
    for (volatile int i = 0; i < 5; i = i + 1) {
        try {
            thrower(1);
        } catch (int) {
        }
    }
}

APART void fails(int)
{
    throw 1;
}

APART void dispatches()
{
    static void (*volatile const handlers[])(int) = {fails, middle, thrower};
    for (volatile int i = 0; i < 9; i = i + 1) {
        try {
            handlers[i % 3](i);
        } catch (int) {
        }
    }
}

APART void returns_at_once()
{
    try {
        inlined(1);
    } catch (int) {
    }
}

static int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(int argc, char **)
{
    then_calls(small_frame);
    then_calls(large_frame);
    retries();
    dispatches();
    returns_at_once();
    return fibonacci(argc + 8) != 34;
}
