/* Jobs that are compared across optimisation levels. The build defines JOB_AT_LEVEL. */
#include "levels.h"

#include <algorithm>
#include <map>
#include <queue>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace
{
/* Templates are given this private type, or the linker would keep one copy for all levels. */
struct key {
    uint32_t value;
    bool operator<(const key &other) const
    {
        return value < other.value;
    }
};

size_t n = 2048;
void *first, *second;

uint64_t saxpy()
{
    auto *x = static_cast<const float *>(second) + n;
    auto *y = static_cast<float *>(second);
    for (size_t i = 0, count = n; i < count; i++)
        y[i] += 1.5F * x[i];
    return 0;
}

uint64_t dot_product()
{
    auto *x = static_cast<const uint32_t *>(first);
    uint32_t sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += x[i] * x[i + n];
    return sum;
}

uint64_t blur()
{
    auto *in = static_cast<const uint8_t *>(first);
    auto *out = static_cast<uint8_t *>(second);
    for (size_t i = 0, count = 4 * n; i < count; i++)
        out[i] = static_cast<uint8_t>((in[i] + 2 * in[i + 1] + in[i + 2]) / 4);
    return 0;
}

uint64_t clamp()
{
    auto *in = static_cast<const int *>(first);
    auto *out = static_cast<int *>(second);
    for (size_t i = 0, count = n; i < count; i++)
        out[i] = in[i] < 0 ? 0 : in[i] / 3;
    return 0;
}

uint64_t sieve()
{
    auto *is_composite = static_cast<bool *>(second);
    uint64_t primes = 0;
    for (size_t i = 2, count = 8 * n; i < count; i++)
        if (!is_composite[i]) {
            primes++;
            for (size_t multiple = i * i; multiple < count; multiple += i)
                is_composite[multiple] = true;
        }
    return primes;
}

uint64_t std_sort()
{
    auto *keys = static_cast<key *>(second);
    std::copy_n(static_cast<key *>(first), n, keys);
    std::sort(keys, keys + n);
    return keys->value;
}

uint64_t std_map()
{
    std::map<key, int> counts;
    for (size_t i = 0; i < n / 2; i++)
        counts[static_cast<key *>(first)[i]]++;
    return counts.size();
}

uint64_t xxhash()
{
    return XXH64(first, 8 * n, 0);
}

uint64_t std_heap()
{
    std::priority_queue<key> queue;
    for (size_t i = 0; i < n; i++)
        queue.push(static_cast<key *>(first)[i]);
    while (queue.size() > 1)
        queue.pop();
    return queue.top().value;
}
} // namespace

uint64_t JOB_AT_LEVEL(size_t job)
{
    static uint64_t (*const jobs[JOBS])() = {saxpy,    dot_product, blur,   clamp,   sieve,
                                             std_sort, std_map,     xxhash, std_heap};
    if (!first) {
        OPAQUE(n); /* A length that the compiler knew would change how it vectorises. */
        first = random_bytes(8 * n);
        second = allocate(8 * n);
    }
    return jobs[job]();
}
