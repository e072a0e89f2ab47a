/* Values of every kind come through the barriers unchanged. Also compiled as C++. */
#include <string.h>
#include <tally/tally.h>

#define CHECK(type, start)                                           \
    do {                                                             \
        type value = start; /* NOLINT(bugprone-macro-parentheses) */ \
        for (int i = 0; i < 3; i++) {                                \
            tally_opaque(value);                                     \
            value = (type)(value + 1);                               \
            tally_keep(value);                                       \
            tally_keep(value * 2);                                   \
        }                                                            \
        wrong += value != (start) + 3;                               \
    } while (0)

struct small {
    short a, b;
    unsigned bits : 3;
};

struct large {
    double x;
    char text[20];
};

static struct large make_large(int *calls)
{
    struct large made = {1, "made"};
    ++*calls;
    return made;
}

int main(void)
{
    static const char fixed[] = "short";
    const int constant = 4;
    volatile int shaky = 1;
    struct small small = {1, 2, 5};
    struct large large = {2.5, "large"};
    int wrong = 0;
    CHECK(char, 1);
    CHECK(int, -7);
    CHECK(float, 0.5F);
    CHECK(double, 1.25);
    CHECK(long double, 3.75L);
    tally_opaque(fixed);
    tally_keep(fixed);
    tally_opaque(constant);
    tally_keep(constant);
    tally_opaque(shaky);
    tally_keep(shaky);
    tally_opaque(small);
    tally_keep(small);
    tally_keep(small.bits);
    tally_opaque(large);
    tally_keep(large);
    tally_keep(&large);
    tally_keep(strcmp);
    int calls = 0;
    tally_keep(make_large(&calls));
    tally_keep(calls++);
    tally_keep(calls ? large : make_large(&calls));
    tally_keep(1.5L);
    wrong += calls != 2;
    return wrong + (small.b != 2) + (large.x != 2.5) + (strcmp(large.text, "large") != 0);
}
