/* Work whose cost on the simulated processor is known. */
#include <stdint.h>
#include <stdlib.h>

/* Each multiplication waits 3 cycles for the one before. */
#define MULTIPLY(times, x) __asm__ volatile(".rept " #times "\n\timul %0, %0\n\t.endr" : "+r"(x))

typedef struct node {
    struct node *next;
    char rest_of_line[56];
} node;

static inline uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

/* One cycle through all the nodes, in an order that no prefetcher can follow. */
static inline node *ring_of(size_t bytes)
{
    size_t count = bytes / sizeof(node);
    node *nodes = aligned_alloc(4096, bytes);
    uint64_t state = 1;
    if (!nodes)
        abort();
    for (size_t i = 0; i < count; i++)
        nodes[i].next = &nodes[i];
    for (size_t i = count - 1; i > 0; i--) {
        node *other = &nodes[next_random(&state) % i], *next = nodes[i].next;
        nodes[i].next = other->next;
        other->next = next;
    }
    return nodes;
}

#ifdef __clang__
#define UNCLONED __attribute__((noinline, unused))
#else
#define UNCLONED __attribute__((noipa, unused))
#endif

UNCLONED static node *walk(node *at, uint64_t hops)
{
    while (hops--)
        at = at->next; /* the load that waits */
    __asm__ volatile("" : "+r"(at));
    return at;
}
