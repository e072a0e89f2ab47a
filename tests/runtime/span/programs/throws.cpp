// Exceptions, templates and lambdas.
#include <stdexcept>
#include <tally/span.h>

namespace shop
{
template <typename T> __attribute__((noinline)) T checked(T value)
{
    TALLY_SPAN("checked");
    if (value > 1)
        throw std::range_error("too much");
    return value;
}
} // namespace shop

int main()
{
    auto attempt = [](int i) {
        TALLY_SPAN("attempt");
        return shop::checked(i) + shop::checked(0.5);
    };
    for (int i = 0; i < 4; i++) {
        try {
            attempt(i);
        } catch (const std::range_error &) {
            TALLY_SPAN("caught");
        }
    }
}
