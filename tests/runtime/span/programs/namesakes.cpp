// Different functions with one name. Each is called a different number of times.
#include <tally/span.h>

#ifdef INSTRUMENTED
#define MARK() __asm__ volatile("")
#else
#define MARK() TALLY_FUNCTION()
#endif

template <int N> static void count_down()
{
    MARK();
    if constexpr (N > 0) // NOLINT(clang-diagnostic-c++17-extensions): it is built as C++17
        count_down<N - 1>();
}

static void parse(int)
{
    MARK();
}

static void parse(double)
{
    MARK();
    parse(1);
    parse(2);
}

void open_elsewhere();

static void prepare()
{
    MARK();
    for (int i = 0; i < 3; i++)
        open_elsewhere();
}

int main()
{
    prepare();
    parse(1.0);
    count_down<2>();
    // NOLINTBEGIN(bugprone-lambda-function-name): that shared name is what is tested
    auto inner = [] { MARK(); };
    auto outer = [&] {
        MARK();
        inner();
    };
    // NOLINTEND(bugprone-lambda-function-name)
    outer();
}
