/* Rust's v0 mangling. Each function reads one production of its grammar, and prints it. */
#include "core/symbols/rust.h"

#include <inttypes.h>
#include <string.h>

/* Back-references let a short symbol stand for a vast one, even where nothing is printed. */
enum { MOST_PRODUCTIONS = 1 << 18, LONGEST_PUNYCODE = 256, WIDEST_CONSTANT = 16 /* hex digits */ };

typedef struct v0_reader {
    const char *start, *at;
    tl_text *out;
    unsigned depth, productions;
    unsigned silence;   /* nothing is printed while it is above 0 */
    uint64_t lifetimes; /* that enclosing binders have introduced */
    bool failed;
} v0_reader;

typedef struct v0_identifier {
    const char *bytes;
    size_t length;
    bool is_punycode;
} v0_identifier;

static void put(v0_reader *r, const char *text)
{
    if (!r->silence && !r->failed)
        tl_text_put(r->out, text);
    r->failed |= r->out->length > TL_LONGEST_RUST_NAME;
}

static char next(v0_reader *r)
{
    r->failed |= !*r->at;
    return (char)(r->failed ? 0 : *r->at++);
}

static bool take(v0_reader *r, char letter)
{
    return !r->failed && *r->at == letter && next(r);
}

static uint64_t read_digits(v0_reader *r, uint64_t base)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    uint64_t value = 0;
    while (!r->failed && !take(r, '_')) {
        const char *digit = memchr(digits, next(r), base);
        r->failed |= !digit;
        value = value * base + (digit ? (uint64_t)(digit - digits) : 0);
    }
    return value;
}

static uint64_t read_number(v0_reader *r)
{
    return take(r, '_') ? 0 : read_digits(r, 62) + 1;
}

static uint64_t read_tagged_number(v0_reader *r, char tag)
{
    return take(r, tag) ? read_number(r) + 1 : 0;
}

static v0_identifier read_identifier(v0_reader *r)
{
    v0_identifier id = {.is_punycode = take(r, 'u')};
    r->failed |= *r->at < '0' || *r->at > '9';
    if (!take(r, '0'))
        while (!r->failed && *r->at >= '0' && *r->at <= '9' && id.length < TL_LONGEST_RUST_NAME)
            id.length = id.length * 10 + (size_t)(next(r) - '0');
    take(r, '_');
    r->failed |= strnlen(r->at, id.length) < id.length;
    id.bytes = r->at;
    id.length = r->failed ? 0 : id.length;
    r->at += id.length;
    return id;
}

/* RFC 3492, with an underscore for its delimiter. Returns the number of code points, or 0. */
static size_t decode_punycode(v0_identifier id, uint32_t points[LONGEST_PUNYCODE])
{
    enum { BASE = 36, T_MIN = 1, T_MAX = 26, SKEW = 38, DAMP = 700, FIRST_BIAS = 72, FIRST = 128 };
    size_t at = id.length, count = 0;
    if (id.length > LONGEST_PUNYCODE)
        return 0;
    while (at && id.bytes[at - 1] != '_')
        at--;
    for (; count + 1 < at; count++)
        points[count] = (unsigned char)id.bytes[count];
    for (uint64_t place = 0, point = FIRST, bias = FIRST_BIAS, damp = DAMP; at < id.length;) {
        uint64_t delta = 0;
        for (uint64_t k = BASE, weight = 1;; k += BASE) {
            if (at == id.length || weight > UINT32_MAX)
                return 0;
            unsigned char c = (unsigned char)id.bytes[at++];
            uint64_t digit = (uint8_t)(c >= 'a' ? c - 'a' : c - '0' + 26);
            uint64_t threshold = k <= bias ? T_MIN : TL_MIN(k - bias, T_MAX);
            delta += digit * weight;
            if (digit < threshold)
                break;
            weight *= BASE - threshold;
        }
        place += delta;
        point += place / ++count;
        place %= count;
        memmove(points + place + 1, points + place, (count - 1 - place) * sizeof *points);
        points[place++] = (uint32_t)point;
        delta /= damp;
        delta += delta / count;
        for (bias = 0, damp = 2; delta > (BASE - T_MIN) * T_MAX / 2; bias += BASE)
            delta /= BASE - T_MIN;
        bias += BASE * delta / (delta + SKEW);
    }
    return count;
}

static void put_identifier(v0_reader *r, v0_identifier id)
{
    uint32_t points[LONGEST_PUNYCODE];
    if (r->silence || r->failed)
        return;
    size_t count = id.is_punycode ? decode_punycode(id, points) : 0;
    for (size_t i = 0; i < count; i++)
        tl_put_code_point(r->out, points[i]);
    if (!count)
        tl_text_add(r->out, id.bytes, id.length);
    put(r, "");
}

static void put_number(v0_reader *r, uint64_t number)
{
    if (!r->silence)
        tl_text_format(r->out, "%" PRIu64, number);
}

static void put_lifetime(v0_reader *r, uint64_t index)
{
    uint64_t depth = r->lifetimes - index;
    put(r, (char[]){'\'', (char)(index ? 'a' + depth % 26 : '_'), 0});
}

/* A path is printed in three ways: as a value its arguments follow "::", and as a trait object's
 * bound its list of arguments is left open, for the associated types. */
typedef enum v0_production { VALUE_PATH, TYPE_PATH, OPEN_PATH, TYPE, CONSTANT } v0_production;

static bool read_as(v0_reader *r, v0_production production);

/* Reads up to an E, and returns how many items there were. */
static size_t read_list(v0_reader *r, void (*read_item)(v0_reader *), const char *separator)
{
    size_t count = 0;
    for (; !r->failed && !take(r, 'E'); count++) {
        put(r, count ? separator : "");
        read_item(r);
    }
    return count;
}

static void read_any_type(v0_reader *r)
{
    read_as(r, TYPE);
}

static void read_argument(v0_reader *r)
{
    if (take(r, 'L'))
        put_lifetime(r, read_number(r));
    else
        read_as(r, take(r, 'K') ? CONSTANT : TYPE);
}

static void read_nested(v0_reader *r, v0_production production)
{
    char space = next(r);
    read_as(r, production);
    uint64_t number = read_tagged_number(r, 's');
    v0_identifier id = read_identifier(r);
    if (space < 'A' || space > 'Z') {
        put(r, id.length ? "::" : "");
        put_identifier(r, id);
        return;
    }
    put(r, "::{");
    put(r, space == 'C' ? "closure" : space == 'S' ? "shim" : (char[]){space, 0});
    put(r, id.length ? ":" : "");
    put_identifier(r, id);
    put(r, "#");
    put_number(r, number);
    put(r, "}");
}

static void read_implementation(v0_reader *r, char tag)
{
    if (tag != 'Y') {
        read_tagged_number(r, 's');
        r->silence++;
        read_as(r, TYPE_PATH); /* of the module that it is written in */
        r->silence--;
    }
    put(r, "<");
    read_as(r, TYPE);
    if (tag != 'M') {
        put(r, " as ");
        read_as(r, TYPE_PATH);
    }
    put(r, ">");
}

/* Returns whether it left a list of arguments open. */
static bool read_path(v0_reader *r, v0_production production)
{
    v0_production inner = production == VALUE_PATH ? VALUE_PATH : TYPE_PATH;
    char tag = next(r);
    if (tag == 'C') {
        read_tagged_number(r, 's');
        put_identifier(r, read_identifier(r));
    } else if (tag == 'N') {
        read_nested(r, inner);
    } else if (tag == 'M' || tag == 'X' || tag == 'Y') {
        read_implementation(r, tag);
    } else if (tag == 'I') {
        read_as(r, inner);
        put(r, production == VALUE_PATH ? "::<" : "<");
        read_list(r, read_argument, ", ");
        put(r, production == OPEN_PATH ? "" : ">");
        return production == OPEN_PATH;
    } else {
        r->failed = true;
    }
    return false;
}

static void read_binder(v0_reader *r)
{
    uint64_t count = read_tagged_number(r, 'G');
    r->failed |= count > TL_DEEPEST_RUST_NAME;
    for (uint64_t i = 0; i < count && !r->failed; i++) {
        put(r, i ? ", " : "for<");
        r->lifetimes++;
        put_lifetime(r, 1);
    }
    put(r, count ? "> " : "");
}

static void read_signature(v0_reader *r)
{
    put(r, take(r, 'U') ? "unsafe " : "");
    if (take(r, 'K')) {
        put(r, "extern \"");
        put_identifier(r, take(r, 'C') ? (v0_identifier){"C", 1, false} : read_identifier(r));
        put(r, "\" ");
    }
    put(r, "fn(");
    read_list(r, read_any_type, ", ");
    put(r, ")");
    if (!take(r, 'u')) {
        put(r, " -> ");
        read_as(r, TYPE);
    }
}

static void read_bound(v0_reader *r)
{
    bool is_open = read_as(r, OPEN_PATH);
    for (; take(r, 'p'); is_open = true) {
        put(r, is_open ? ", " : "<");
        put_identifier(r, read_identifier(r));
        put(r, " = ");
        read_as(r, TYPE);
    }
    put(r, is_open ? ">" : "");
}

/* Prints the lifetime that follows an L between these words, unless it was erased. */
static void read_lifetime(v0_reader *r, const char *before, const char *after)
{
    uint64_t index = take(r, 'L') ? read_number(r) : 0;
    if (index) {
        put(r, before);
        put_lifetime(r, index);
        put(r, after);
    }
}

static void read_type(v0_reader *r)
{
    static const char *const basic[26] = {"i8",   "bool",  "char",  "f64", "str", "f32", NULL,
                                          "u8",   "isize", "usize", NULL,  "i32", "u32", "i128",
                                          "u128", "_",     NULL,    NULL,  "i16", "u16", "()",
                                          "...",  NULL,    "i64",   "u64", "!"};
    uint64_t lifetimes = r->lifetimes;
    char tag = *r->at;
    if (tag >= 'a' && tag <= 'z' && basic[tag - 'a']) {
        put(r, basic[tag - 'a']);
        next(r);
    } else if (take(r, 'A') || take(r, 'S')) {
        put(r, "[");
        read_as(r, TYPE);
        if (tag == 'A') {
            put(r, "; ");
            read_as(r, CONSTANT);
        }
        put(r, "]");
    } else if (take(r, 'T')) {
        put(r, "(");
        put(r, read_list(r, read_any_type, ", ") == 1 ? ",)" : ")");
    } else if (take(r, 'R') || take(r, 'Q')) {
        put(r, "&");
        read_lifetime(r, "", " ");
        put(r, tag == 'Q' ? "mut " : "");
        read_as(r, TYPE);
    } else if (take(r, 'P') || take(r, 'O')) {
        put(r, tag == 'P' ? "*const " : "*mut ");
        read_as(r, TYPE);
    } else if (take(r, 'F')) {
        read_binder(r);
        read_signature(r);
    } else if (take(r, 'D')) {
        put(r, "dyn ");
        read_binder(r);
        read_list(r, read_bound, " + ");
        r->lifetimes = lifetimes;
        read_lifetime(r, " + ", "");
    } else {
        read_path(r, TYPE_PATH);
    }
    r->lifetimes = lifetimes;
}

static void read_constant(v0_reader *r)
{
    char type = next(r);
    r->failed |= !strchr("abchijlmnopstxy", type);
    if (type == 'p') {
        put(r, "_");
        return;
    }
    put(r, take(r, 'n') ? "-" : "");
    const char *digits = r->at;
    uint64_t value = read_digits(r, 16);
    if (r->at - digits > WIDEST_CONSTANT + 1) {
        put(r, "0x");
        put_identifier(r, (v0_identifier){digits, (size_t)(r->at - digits) - 1, false});
    } else if (type == 'b')
        put(r, value ? "true" : "false");
    else if (type == 'c' && value >= ' ' && value <= '~')
        put(r, (char[]){'\'', (char)value, '\'', 0});
    else
        put_number(r, value);
}

static bool read_as(v0_reader *r, v0_production production)
{
    r->failed |= r->depth == TL_DEEPEST_RUST_NAME || ++r->productions > MOST_PRODUCTIONS;
    if (r->failed)
        return false;
    r->depth++;
    bool is_open = false;
    uint64_t here = (uint64_t)(r->at - r->start);
    if (take(r, 'B')) {
        uint64_t earlier = read_number(r);
        const char *resume = r->at;
        r->failed |= earlier >= here;
        r->at = r->failed ? resume : r->start + earlier;
        is_open = read_as(r, production);
        r->at = resume;
    } else if (production == TYPE) {
        read_type(r);
    } else if (production == CONSTANT) {
        read_constant(r);
    } else {
        is_open = read_path(r, production);
    }
    r->depth--;
    return is_open;
}

bool tl_demangle_rust_v0(const char *symbol, tl_text *name)
{
    if (strncmp(symbol, "_R", 2) != 0)
        return false;
    v0_reader r = {symbol + 2, symbol + 2, .out = name};
    read_as(&r, VALUE_PATH);
    if (*r.at && *r.at != '.') {
        r.silence++;
        read_as(&r, TYPE_PATH); /* of the crate that instantiated it */
        r.silence--;
    }
    r.failed |= *r.at && *r.at != '.';
    put(&r, r.at);
    return !r.failed && !name->failed && name->length;
}
