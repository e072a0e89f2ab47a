/* An instruction as the simulated processor sees it: what it waits for, what it produces, which
 * memory it touches, and what it costs. */
#ifndef TL_TRANSLATOR_MODEL_OPERATION_H
#define TL_TRANSLATOR_MODEL_OPERATION_H

#include "translator/zydis.h"

/* The values whose ready times are followed. The general registers come first. */
enum {
    TL_VALUE_VECTORS = TL_REGISTERS,
    TL_VALUE_FLAGS = TL_VALUE_VECTORS + 32,
    TL_VALUE_X87, /* the whole register stack */
    TL_VALUE_MASKS,
    TL_VALUES = TL_VALUE_MASKS + 8
};

#define TL_VALUE_BIT(value) (1ULL << (value))

/* Groups of like execution units. A block takes at least as long as its busiest group. */
typedef enum {
    TL_PORT_NONE,
    TL_PORT_INTEGER,
    TL_PORT_SHIFT,
    TL_PORT_MULTIPLY,
    TL_PORT_VECTOR,
    TL_PORT_VECTOR_ADD,
    TL_PORT_VECTOR_MULTIPLY,
    TL_PORT_SHUFFLE,
    TL_PORT_TRANSFER, /* between general and vector registers */
    TL_PORT_FRONT,    /* microcode, during which nothing else is dispatched */
    /* These take one operation at a time, and stay busy from one block into the next. */
    TL_PORT_DIVIDER,
    TL_PORT_VECTOR_DIVIDER,
    TL_PORT_LOCK,
    TL_PORTS
} tl_port;

typedef struct {
    uint16_t latency, busy; /* in ticks: until its result is ready, and that it takes of its port */
    uint8_t port, micro_operations;
} tl_price;

typedef struct {
    int64_t displacement;
    uint8_t base, index, scale, size;
    bool loads, stores, is_prefetch;
    uint16_t base_at, index_at; /* where the block's trace record holds the registers' values */
} tl_access;

typedef struct {
    uint64_t reads, writes; /* a bit for each value; registers in an address are not among them */
    tl_price price;
    tl_access accesses[2];
    uint8_t access_count;
    int8_t stack_step;        /* what a push, a pop or a call adds to rsp */
    uint16_t uses;            /* a bit for each general register that it names */
    uint16_t changes;         /* those that it writes, other than by `stack_step` */
    uint16_t saves, saves_at; /* those that go into the record before it runs, and where */
    bool is_vector, is_atomic, is_nop, is_comparison;
    bool is_renamed; /* its load takes no time if a store has just left the value there */
    uint32_t shape;  /* a hash of its mnemonic and registers, which no linker changes */
} tl_operation;

/* Both are called between tl_zydis_enter and tl_zydis_leave. */
void tl_operation_describe(const ZydisDecodedInstruction *in, const ZydisDecodedOperand *operands,
                           tl_operation *out);
tl_price tl_price_of(const ZydisDecodedInstruction *in, bool is_vector);

#endif
