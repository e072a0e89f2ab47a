// exceptions TURNS: spins in a destructor while an exception unwinds, and again once it is caught.
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace
{
void spin(unsigned long turns)
{
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
}

struct Guard {
    unsigned long turns;
    ~Guard()
    {
        spin(turns);
    }
};
} // namespace

__attribute__((noinline)) void fail_with(unsigned long turns)
{
    Guard guard{turns}; // NOLINT(clang-analyzer-deadcode.DeadStores): its destructor reads it
    throw std::runtime_error("thrown");
}

int main(int argc, char **argv)
{
    unsigned long turns = std::strtoul(argv[argc - 1], nullptr, 10);
    try {
        fail_with(turns);
    } catch (const std::exception &error) {
        std::puts(error.what());
        spin(turns);
    }
}
