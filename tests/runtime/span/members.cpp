// Functions that share their last name, for TALLY_FUNCTION to tell apart.
#include <tally/span.h>
#include <utility>

namespace shop
{
struct Cart {
    static std::pair<int, char *> run()
    {
        TALLY_FUNCTION();
        return {};
    }
};
} // namespace shop

namespace
{
struct Till {
    const char *run() const
    {
        TALLY_FUNCTION();
        return shop::Cart::run().second;
    }
};

void plain()
{
    TALLY_FUNCTION();
    Till().run();
}
} // namespace

int main()
{
    [](int) {
        TALLY_FUNCTION(); /* NOLINT(bugprone-lambda-function-name): what is tested */
        plain();
    }(0);
    return 0;
}
