/* What each instruction costs, apart from its loads and stores. The figures were measured on an
 * AMD Zen 3, and rounded. */
#include "translator/model/operation.h"
#include "translator/model/parameters.h"
#include "translator/runtime.h"

/* `names` lists how mnemonics start; one that ends in a full stop must match whole. The first row
 * that matches is taken, and the last of each table matches everything. */
typedef struct {
    const char *names;
    tl_price price;
} price_row;

/* Both times are in cycles. A port of four units is busy for a quarter of a cycle. */
#define PRICE(latency, port, busy, micro_operations)                                 \
    {                                                                                \
        (uint16_t)((latency)*TL_CYCLE), (uint16_t)((busy)*TL_CYCLE), TL_PORT_##port, \
            micro_operations                                                         \
    }

static const price_row integer_prices[] = {
    {"mov. push. pop. prefetch vzeroupper", PRICE(0, NONE, 0, 1)},
    {"j call ret", PRICE(0, NONE, 0, 1)},
    {"xchg leave", PRICE(0, NONE, 0, 2)},
    {"shld shrd rcl rcr", PRICE(2, SHIFT, 1.5, 4)},
    {"shl shr sar rol ror cmov set bt bextr bzhi", PRICE(1, SHIFT, 0.5, 1)},
    {"imul crc32 pdep pext", PRICE(3, MULTIPLY, 1, 1)},
    {"mul", PRICE(3, MULTIPLY, 1, 2)},
    {"div idiv", PRICE(12, DIVIDER, 6, 2)},
    {"bsf bsr", PRICE(4, FRONT, 3, 1)},
    {"tzcnt", PRICE(2, SHIFT, 0.5, 2)},
    {"xadd cmpxchg", PRICE(3, INTEGER, 1, 4)},
    {"movsb. movsw. movsd. movsq. stos lods scas cmps", PRICE(3, FRONT, 2, 1)},
    {"lfence stmxcsr vstmxcsr ldmxcsr vldmxcsr pushf popf", PRICE(1, FRONT, 12, 1)},
    {"rdtsc xgetbv", PRICE(1, FRONT, 36, 1)},
    {"pause mfence", PRICE(1, FRONT, 62, 1)},
    {"cpuid rdrand rdseed xsave xrstor fxsave fxrstor clflush", PRICE(1, FRONT, 100, 1)},
    {"", PRICE(1, INTEGER, 0.25, 1)}};

/* Without the "v" that starts the AVX forms. */
static const price_row vector_prices[] = {
    {"movap movup movdq movnt movss movsd movd. movq. lddqu", PRICE(0, NONE, 0, 1)},
    {"divss divps", PRICE(10.5, VECTOR_DIVIDER, 3.5, 1)},
    {"div", PRICE(13, VECTOR_DIVIDER, 4.5, 1)},
    {"sqrtss sqrtps", PRICE(14.5, VECTOR_DIVIDER, 5.5, 1)},
    {"sqrt", PRICE(20, VECTOR_DIVIDER, 8.5, 1)},
    {"fm fnm aes sha", PRICE(4, VECTOR_MULTIPLY, 0.5, 1)},
    {"pclmul", PRICE(4, SHUFFLE, 2, 4)},
    {"mul pmul pmadd rcp rsqrt", PRICE(3, VECTOR_MULTIPLY, 0.5, 1)},
    {"cvtsi cvtsd2si cvtss2si cvttsd2si cvttss2si", PRICE(6.5, TRANSFER, 1, 2)},
    {"add sub cvt round psad", PRICE(3, VECTOR_ADD, 0.5, 1)},
    {"min max cmp", PRICE(1, VECTOR_ADD, 0.5, 1)},
    {"hadd hsub phadd phsub dp mpsad", PRICE(6, SHUFFLE, 2, 4)},
    {"comis ucomis ptest test pextr extractps", PRICE(5, TRANSFER, 1, 2)},
    {"pmovmsk movmsk", PRICE(5, TRANSFER, 1, 1)},
    {"pinsr", PRICE(2, TRANSFER, 1, 2)},
    {"pcmpistr pcmpestr", PRICE(8, VECTOR, 2.5, 4)},
    {"gather pgather scatter pscatter", PRICE(20, FRONT, 9, 1)},
    {"permil", PRICE(1, SHUFFLE, 0.5, 1)},
    {"perm extract", PRICE(3, SHUFFLE, 1, 1)},
    {"pshuf shuf punpck unpck pack palignr psl psr pmov mov insert broadcast pbroadcast blendv "
     "pblendv",
     PRICE(1, SHUFFLE, 0.5, 1)},
    {"", PRICE(1, VECTOR, 0.25, 1)}};

/* The x87 stack is one value, so these all wait for each other. The common latency is half the real
 * one, to allow for those that would overlap. */
static const price_row x87_prices[] = {
    {"fld fst fxch fchs fabs fcmov", PRICE(0, VECTOR, 0.5, 1)},
    {"fdiv fidiv", PRICE(15, VECTOR_DIVIDER, 6, 1)},
    {"fsqrt", PRICE(22, VECTOR_DIVIDER, 10, 1)},
    {"fsin fcos fptan fpatan fyl2x f2xm1 fprem fscale", PRICE(80, FRONT, 60, 1)},
    {"", PRICE(3.5, VECTOR_ADD, 1, 1)}};

static bool is_listed(const char *names, const char *name)
{
    for (const char *at = name;;) {
        if (!*names || *names == ' ' || (*names == '.' && !*at))
            return true;
        if (*names++ == *at++)
            continue;
        while (*names && *names != ' ')
            names++;
        if (!*names++)
            return false;
        at = name;
    }
}

tl_price tl_price_of(const ZydisDecodedInstruction *in, bool is_vector)
{
    static const price_row *known[ZYDIS_MNEMONIC_MAX_VALUE + 1][2];
    const price_row *row = known[in->mnemonic][is_vector];
    if (row)
        return row->price;
    const char *name = tl_zydis.name_of(in->mnemonic);
    if (is_vector) {
        row = vector_prices;
        name += name[0] == 'v';
    } else {
        row = in->meta.isa_ext == ZYDIS_ISA_EXT_X87 ? x87_prices : integer_prices;
    }
    while (!is_listed(row->names, name))
        row++;
    known[in->mnemonic][is_vector] = row;
    return row->price;
}
