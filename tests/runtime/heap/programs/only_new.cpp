// Never names malloc. With OWN_NEW, it has an operator new of its own, which must stay in use.
#include <cstdio>
#include <cstdlib>
#include <new>
#include <tally/tally.h>

static int own_calls;

#ifdef OWN_NEW
__attribute__((noinline)) void *operator new(size_t size)
{
    own_calls++;
    return malloc(size);
}

__attribute__((noinline)) void operator delete(void *block) noexcept
{
    free(block);
}

__attribute__((noinline)) void operator delete(void *block, size_t) noexcept
{
    free(block);
}
#endif

int main()
{
    tally_meter *meter = tally_meter_open("allocs,alloc-bytes", 0, nullptr);
    char *array = new char[10];
    long *number = new (std::nothrow) long;
    tally_opaque(array);
    tally_opaque(number);
    delete[] array;
    delete number;
    tally_value values[2];
    tally_meter_read(meter, values, 2);
    printf("%g %g %d\n", values[0].real, values[1].real, own_calls);
    return 0;
}
