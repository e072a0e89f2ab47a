#include "translator/model/timing.h"

#include "translator/cpu.h"
#include "translator/model/replay.h"
#include "translator/model/warming.h"
#include "translator/runtime.h"

enum { NO_XMM = 16, MOST_DELAY = 1023, SAME_STACK_LINE = 56 };

/* Both forms give the same result. The first is faster, but reads 16 aligned bytes. */
void tl_time_after(unsigned xmm, tl_operand other)
{
    tl_assemble(!other.is_memory && tl_host_has(bit_SSE4_1) ? TL_PMAXSD : TL_MAXSS, xmm, other);
}

void tl_time_delay(unsigned xmm, uint32_t ticks)
{
    static _Alignas(16) uint32_t constants[MOST_DELAY + 1][4];
    for (uint32_t step; (step = TL_MIN(ticks, MOST_DELAY)); ticks -= step) {
        constants[step][0] = step;
        tl_assemble(TL_PADDD, xmm, tl_at_address(constants[step]));
    }
}

/* The flags and the most used general registers have their moments in xmm registers. */
static unsigned xmm_of(unsigned value)
{
    static const uint8_t kept[] = {TL_RAX, TL_RDX, TL_RCX, TL_RBX, TL_RSI, TL_RDI,
                                   TL_RBP, TL_R8,  TL_R12, TL_R13, TL_R14};
    _Static_assert(TL_XMM_VALUES + sizeof kept == NO_XMM, "every xmm register has one use");
    for (unsigned i = 0; value < TL_REGISTERS && i < sizeof kept; i++)
        if (kept[i] == value)
            return TL_XMM_VALUES + i;
    return value == TL_VALUE_FLAGS ? TL_XMM_FLAGS : NO_XMM;
}

static tl_operand home_of(unsigned value)
{
    return xmm_of(value) != NO_XMM ? tl_in_register(xmm_of(value)) : TL_IN_CORE(at.values[value]);
}

static void copy_from(unsigned xmm, tl_operand from)
{
    if (from.is_memory || from.base != xmm)
        tl_assemble(from.is_memory ? TL_MOVD : TL_MOVAPS, xmm, from);
}

static void copy_to(tl_operand to, unsigned xmm)
{
    if (to.is_memory)
        tl_assemble(TL_MOVD_TO, xmm, to);
    else
        copy_from(to.base, tl_in_register(xmm));
}

static unsigned lowest(uint64_t values)
{
    return (unsigned)__builtin_ctzll(values);
}

typedef struct {
    uint64_t dispatched;       /* values that are known to be no earlier than the front end */
    uint16_t checked_stack_at; /* the last access to the stack whose line was looked up */
    int64_t checked_stack_offset;
    uint32_t block, operation;
} block_timing;

static void wait_for(unsigned xmm, uint64_t values)
{
    for (; values; values &= values - 1)
        tl_time_after(xmm, home_of(lowest(values)));
}

/* Sets `xmm` to the latest of the values and the front end. It may be the home of one of them. */
static void start_after(const block_timing *timing, unsigned xmm, uint64_t values)
{
    uint64_t first = values & -values;
    for (uint64_t rest = values; rest; rest &= rest - 1)
        if (xmm_of(lowest(rest)) == xmm)
            first = rest & -rest;
    copy_from(xmm, first ? home_of(lowest(first)) : tl_in_register(TL_XMM_FRONT));
    wait_for(xmm, values & ~first);
    if (values && !(values & timing->dispatched))
        tl_time_after(xmm, tl_in_register(TL_XMM_FRONT));
}

static uint64_t address_values(const tl_access *access)
{
    return (TL_VALUE_BIT(access->base) | TL_VALUE_BIT(access->index)) &
           ~(TL_VALUE_BIT(TL_NO_REGISTER) | TL_VALUE_BIT(TL_RSP));
}

/* Leaves the address in rax, and its slot in `stored` in rcx. */
static void find_address(const tl_access *access)
{
    tl_assemble_address(access);
    tl_assemble_constant(TL_RCX, TL_STORE_SLOTS - 1);
    tl_assemble(TL_AND, TL_RCX, tl_in_register(TL_RAX));
}

/* Pushes, pops and spills come in runs, and only the first of each run is looked up. */
static bool needs_look_up(block_timing *timing, const tl_access *access)
{
    if (access->base != TL_RSP || access->index != TL_NO_REGISTER)
        return true;
    int64_t distance = access->displacement - timing->checked_stack_offset;
    if (timing->checked_stack_at == access->base_at && distance >= -SAME_STACK_LINE &&
        distance <= SAME_STACK_LINE)
        return false;
    timing->checked_stack_at = access->base_at;
    timing->checked_stack_offset = access->displacement;
    return true;
}

/* Looks in L1 for the address that find_address left, and leaves the line's hint in rdx. For a
 * load, `xmm` holds the moment at which the address is known. */
static void look_up(const block_timing *timing, const tl_access *access, unsigned xmm)
{
    tl_warming_note_look_up(access, timing->operation);
    tl_assemble_follow_hint();
    tl_rare_begin(TL_IF_UNEQUAL);
    if (access->loads) {
        copy_from(TL_XMM_ISSUE, tl_in_register(xmm));
        tl_assemble_trampoline(tl_replay_load_missed, timing->operation);
    } else if (access->is_prefetch) {
        start_after(timing, TL_XMM_ISSUE, address_values(access));
        tl_assemble_trampoline(tl_replay_prefetch_missed, timing->operation);
    } else {
        tl_assemble_trampoline(tl_replay_store_missed, timing->operation);
    }
    tl_assemble(TL_MOV, TL_RDX, tl_in_register(TL_RAX));
    tl_rare_end();
    tl_assemble_use_line();
}

/* These are for the byte at `offset` from the address that find_address left. */
static tl_operand stored_moment(int64_t offset)
{
    return tl_indexed(TL_RBX, TL_RCX, sizeof(tl_moment),
                      TL_CORE_FIELD(stored) + offset * (int64_t)sizeof(tl_moment));
}

static tl_operand store_shortfall(int64_t offset)
{
    return tl_indexed(TL_RBX, TL_RCX, 1, TL_CORE_FIELD(store_shortfall) + offset);
}

static uint32_t load_ticks(const tl_operation *operation, const tl_access *access)
{
    if (operation->is_vector)
        return TL_VECTOR_LOAD_TICKS;
    return access->index == TL_NO_REGISTER ? TL_LOAD_TICKS : TL_INDEXED_LOAD_TICKS;
}

static tl_operand by_hint(int64_t table)
{
    return tl_indexed(TL_RBX, TL_RDX, sizeof(uint32_t) / TL_HINT_STEP, table);
}

/* The TLB drops the page that entered it first, so this leaves out the stack and the program's own
 * variables, which are in use all the time. */
static void check_tlb(const block_timing *timing, const tl_access *access, unsigned xmm)
{
    if (access->base == TL_RSP || access->base == TL_NO_REGISTER)
        return;
    tl_assemble(TL_MOV, TL_RAX, by_hint(TL_CORE_FIELD(line_translated_until)));
    tl_assemble(TL_CMP, TL_RAX, TL_IN_CORE(tlb_clocks));
    tl_rare_begin(TL_IF_NEGATIVE);
    copy_from(TL_XMM_ISSUE, tl_in_register(xmm));
    tl_assemble_constant(TL_RAX, (uint64_t)timing->block << TL_BLOCK_SHIFT);
    tl_assemble(TL_WIDE | TL_ADD, TL_RAX, tl_in_register(TL_RDX));
    tl_assemble_trampoline(tl_replay_page_left_tlb, timing->operation);
    tl_rare_end();
}

/* The widest part of an access that one instruction can mark or check in `store_shortfall`. */
static unsigned piece_of(const tl_access *access)
{
    return access->size >= 8 ? 8 : 1U << (31 - __builtin_clz(access->size | 1U));
}

/* Of a vector, only the first 8 bytes are checked. */
static void check_stores(const block_timing *timing, const tl_access *access, unsigned xmm)
{
    tl_assemble_sized(TL_IMMEDIATE, TL_AS_CMP, store_shortfall(0), piece_of(access),
                      TL_WIDEST_ACCESS - access->size);
    tl_rare_begin(TL_IF_ABOVE);
    copy_from(TL_XMM_ISSUE, tl_in_register(xmm));
    tl_assemble_constant(TL_RAX, (uint64_t)timing->block << TL_BLOCK_SHIFT | access->size);
    tl_assemble_trampoline(tl_replay_load_blocked, timing->operation);
    tl_rare_end();
}

/* Sets `xmm` to the moment at which the loaded value is ready. */
static void time_load(block_timing *timing, const tl_operation *operation, const tl_access *access,
                      unsigned xmm)
{
    find_address(access);
    start_after(timing, xmm, address_values(access));
    if (needs_look_up(timing, access)) {
        look_up(timing, access, xmm);
        check_tlb(timing, access, xmm);
        tl_time_after(xmm, by_hint(TL_CORE_FIELD(line_ready)));
    }
    if (access->size > 1 && operation->stack_step <= 0)
        check_stores(timing, access, xmm);
    tl_time_delay(xmm, load_ticks(operation, access));
    /* Stores of vectors and of narrow values have their delay in their moment. */
    if (operation->is_renamed || operation->is_vector || access->size < sizeof(uint32_t)) {
        tl_time_after(xmm, stored_moment(0));
        return;
    }
    copy_from(TL_XMM_SPARE, stored_moment(0));
    tl_time_delay(TL_XMM_SPARE, TL_NARROW_FORWARD_TICKS);
    tl_time_after(xmm, tl_in_register(TL_XMM_SPARE));
}

static const tl_access *find_load(const tl_operation *operation)
{
    for (size_t i = 0; i < operation->access_count; i++)
        if (operation->accesses[i].loads)
            return &operation->accesses[i];
    return NULL;
}

static bool is_plain_store(const tl_operation *operation)
{
    return operation->access_count == 1 && operation->accesses->stores && !operation->writes &&
           !find_load(operation) && !operation->price.latency && operation->reads &&
           !(operation->reads & (operation->reads - 1)) &&
           xmm_of(lowest(operation->reads)) != NO_XMM;
}

/* `xmm` holds the moment at which the value is ready. */
static void time_store(block_timing *timing, const tl_operation *operation, const tl_access *access,
                       unsigned xmm)
{
    if (!access->loads) {
        find_address(access);
        if (needs_look_up(timing, access))
            look_up(timing, access, xmm);
    }
    bool is_slow = operation->is_vector || access->size < sizeof(uint32_t);
    /* A wider load must wait for the store itself, however early its value was ready. */
    bool may_be_early = is_plain_store(operation) && !operation->stack_step &&
                        !(operation->reads & timing->dispatched);
    if (is_slow || may_be_early) {
        copy_from(TL_XMM_SPARE, tl_in_register(xmm));
        xmm = TL_XMM_SPARE;
    }
    if (may_be_early)
        tl_time_after(xmm, tl_in_register(TL_XMM_FRONT));
    if (is_slow)
        tl_time_delay(xmm,
                      operation->is_vector ? TL_VECTOR_FORWARD_TICKS : TL_NARROW_FORWARD_TICKS);
    unsigned piece = piece_of(access);
    for (unsigned offset = 0; offset + piece <= access->size; offset += piece)
        tl_assemble_sized(TL_MOV_IMMEDIATE, 0, store_shortfall(offset), piece,
                          offset ? 0 : TL_WIDEST_ACCESS - access->size);
    copy_to(stored_moment(0), xmm);
    /* Compilers join two stores into one of a vector, and later load each half by itself. */
    if (operation->is_vector && access->size >= 8)
        copy_to(stored_moment(access->size / 2), xmm);
}

/* As with the bus, the port is booked from the front end's time. */
static void wait_for_port(const tl_price *price, unsigned xmm)
{
    tl_operand free_at = TL_IN_CORE(at.ports[price->port]);
    copy_from(TL_XMM_SPARE, free_at);
    tl_time_after(TL_XMM_SPARE, tl_in_register(TL_XMM_FRONT));
    tl_time_after(xmm, tl_in_register(TL_XMM_SPARE));
    tl_time_delay(TL_XMM_SPARE, price->busy);
    copy_to(free_at, TL_XMM_SPARE);
}

/* The result is worked out in its own register, unless a load would overwrite an operand there. */
static unsigned choose_xmm(const tl_operation *operation, uint64_t results)
{
    if (find_load(operation))
        results &= ~operation->reads;
    for (; results; results &= results - 1)
        if (xmm_of(lowest(results)) != NO_XMM)
            return xmm_of(lowest(results));
    return TL_XMM_ISSUE;
}

/* `results` are those of its values that may be read later, and `is_awaited` says that a later
 * instruction of the block does read one, and so cannot retire before it. */
static void time_operation(block_timing *timing, const tl_operation *operation, uint64_t results,
                           bool is_awaited)
{
    const tl_access *load = find_load(operation), *accesses = operation->accesses;
    unsigned xmm = choose_xmm(operation, results);
    if (is_plain_store(operation)) {
        time_store(timing, operation, accesses, xmm_of(lowest(operation->reads)));
        return;
    }
    if (operation->access_count && accesses->is_prefetch) {
        find_address(accesses);
        look_up(timing, accesses, xmm);
        return;
    }
    if (load) {
        time_load(timing, operation, load, xmm);
        wait_for(xmm, operation->reads);
    } else {
        start_after(timing, xmm, operation->reads);
    }
    if (operation->price.port >= TL_PORT_DIVIDER)
        wait_for_port(&operation->price, xmm);
    tl_time_delay(xmm, operation->price.latency);
    for (uint64_t rest = results; rest; rest &= rest - 1)
        copy_to(home_of(lowest(rest)), xmm);
    timing->dispatched |= results;
    /* A copy of a value retires with the value. */
    if (!is_awaited && (load || operation->price.latency))
        tl_time_after(TL_XMM_RETIRED, tl_in_register(xmm));
    for (size_t i = 0; i < operation->access_count; i++)
        if (accesses[i].stores)
            time_store(timing, operation, &accesses[i], xmm);
}

/* Makes a call that the block's warming code must make too. */
static void call_always(const char *trampoline, uint32_t operation, uint16_t saves_at,
                        uint32_t form)
{
    tl_warming_note_call(trampoline, operation, saves_at, form);
    tl_assemble_record_call(trampoline, operation, saves_at, form);
}

static void time_repeat(const tl_instruction *in, const tl_operation *operation, uint32_t number)
{
    uint32_t form = operation->accesses->size | (in->kind == TL_REP_UNTIL ? TL_REP_COMPARES : 0U);
    for (size_t i = 0; i < operation->access_count; i++)
        form |= (operation->accesses[i].base == TL_RSI ? TL_REP_READS : 0U) |
                (operation->accesses[i].stores ? TL_REP_WRITES : 0U);
    call_always(tl_replay_repeat_ran, number, operation->saves_at, form);
}

/* Whether an instruction's own result, with its operands' lateness in it, reaches the clock. */
static bool retires_operands(const tl_instruction *in, const tl_operation *operation)
{
    return in->kind == TL_PLAIN && (operation->price.latency || find_load(operation));
}

static uint64_t operands_of(const tl_operation *operation)
{
    return operation->reads | (find_load(operation) ? address_values(find_load(operation)) : 0);
}

void tl_time_instructions(const tl_block_plan *plan, uint32_t block)
{
    size_t count = plan->block.size.instructions;
    uint64_t results[TL_BLOCK_INSTRUCTIONS], live = UINT64_MAX, awaited = 0;
    bool is_awaited[TL_BLOCK_INSTRUCTIONS];
    /* A backward pass finds the results that are overwritten unread, which need no moment. */
    for (size_t i = count; i-- > 0;) {
        const tl_operation *operation = &plan->operations[i];
        results[i] = operation->writes & live;
        is_awaited[i] = operation->writes & awaited;
        live = (live & ~operation->writes) | operation->reads;
        for (size_t a = 0; a < operation->access_count; a++)
            live |= address_values(&operation->accesses[a]);
        awaited &= ~operation->writes;
        if (retires_operands(&plan->instructions[i], operation))
            awaited |= operands_of(operation);
    }

    block_timing timing = {.block = block, .operation = plan->block.first_operation};
    for (size_t i = 0; i < count; i++, timing.operation++) {
        const tl_instruction *in = &plan->instructions[i];
        const tl_operation *operation = &plan->operations[i];
        if (tl_is_repeat(in->kind))
            time_repeat(in, operation, timing.operation);
        else if (tl_has_target_operand(in->kind)) /* leaves the target's moment in TL_XMM_ISSUE */
            time_operation(&timing, operation, 0, true);
        else if (in->kind == TL_PLAIN && (results[i] || operation->access_count))
            time_operation(&timing, operation, results[i], is_awaited[i]);
        else if (in->kind == TL_PLAIN && operation->price.latency)
            time_operation(&timing, operation, 0, false);
        if (operation->is_atomic)
            call_always(tl_replay_atomic_ran, timing.operation, 0, 0);
        if (in->kind == TL_SYSCALL)
            call_always(tl_replay_syscall_began, timing.operation, operation->saves_at, 0);
    }
}
