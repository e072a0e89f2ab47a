#include "core/json/scan.h"

#include "core/base/format.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DEEPEST = 200, EXACT_DIGITS = 15 };

static bool move_to(tl_scanner *scanner, const char *at)
{
    while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')
        at++;
    scanner->at = at;
    return true;
}

static bool fail(tl_scanner *scanner, const char *at, const char *fault)
{
    if (!scanner->fault) {
        scanner->at = at;
        scanner->fault = fault;
    }
    return false;
}

static bool take(tl_scanner *scanner, char mark)
{
    return *scanner->at == mark && !scanner->fault && move_to(scanner, scanner->at + 1);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

tl_scanner tl_scan_start(const char *text)
{
    tl_scanner scanner = {0};
    move_to(&scanner, text);
    return scanner;
}

bool tl_scan_take(tl_scanner *scanner, const char *token)
{
    const char *at = scanner->at;
    while (*token && *at == *token)
        at++, token++;
    return !*token && !scanner->fault && move_to(scanner, at);
}

static long hex_unit(const char *at)
{
    char digits[5] = "";
    if (at[0] != '\\' || at[1] != 'u' || strspn(at + 2, "0123456789abcdefABCDEF") < 4)
        return -1;
    return strtol(memcpy(digits, at + 2, 4), NULL, 16);
}

/* UTF-16 writes a character beyond its first plane as a high surrogate and then a low one. */
enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATES = 0x400 };
enum { SECOND_PLANE = 0x10000, REPLACEMENT = 0xfffd };

static bool is_surrogate(long unit, long first)
{
    return unit >= first && unit < first + SURROGATES;
}

/* Returns what follows the escape, or NULL. What a C string cannot hold becomes U+FFFD. */
static const char *unescape(tl_text *out, const char *at)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = at[1] ? strchr(letters, at[1]) : NULL;
    if (letter) {
        tl_text_add(out, &meanings[letter - letters], 1);
        return at + 2;
    }
    long unit = hex_unit(at);
    if (unit < 0)
        return NULL;
    long second = hex_unit(at + 6);
    if (is_surrogate(unit, HIGH_SURROGATE) && is_surrogate(second, LOW_SURROGATE)) {
        long point = SECOND_PLANE + (unit - HIGH_SURROGATE) * SURROGATES + (second - LOW_SURROGATE);
        tl_text_code_point(out, (uint32_t)point);
        return at + 12;
    }
    bool is_unpaired = is_surrogate(unit, HIGH_SURROGATE) || is_surrogate(unit, LOW_SURROGATE);
    tl_text_code_point(out, !unit || is_unpaired ? REPLACEMENT : (uint32_t)unit);
    return at + 6;
}

bool tl_scan_string(tl_scanner *scanner)
{
    if (*scanner->at != '"' || scanner->fault)
        return false;
    tl_text_truncate(&scanner->string, 0);
    for (const char *at = scanner->at + 1;;) {
        const char *end = at;
        while (*end >= ' ' && !(*end & 0x80) && *end != '"' && *end != '\\')
            end++;
        tl_text_add(&scanner->string, at, (size_t)(end - at));
        if (*end == '"')
            return move_to(scanner, end + 1);
        uint32_t point;
        size_t length = *end & 0x80 ? tl_utf8_decode(end, &point) : 0;
        tl_text_add(&scanner->string, end, length);
        at = length ? end + length : *end == '\\' ? unescape(&scanner->string, end) : NULL;
        if (!at)
            return fail(scanner, end,
                        *end & 0x80    ? "the text is not UTF-8"
                        : *end == '\\' ? "a string has an unknown escape"
                                       : "a string is not closed");
    }
}

/* The length of the NaN or infinity at `text`, as printf, Python or Google Benchmark spell one
 * where JSON has no word for it; or 0. */
static size_t undefined_length(const char *text)
{
    static const char *const words[] = {"infinity", "inf", "nan(ind)", "nan"};
    size_t sign = *text == '-';
    for (size_t i = 0; i < TL_COUNT(words); i++)
        if (strncasecmp(text + sign, words[i], strlen(words[i])) == 0)
            return sign + strlen(words[i]);
    return 0;
}

static const char *past_digits(const char *at)
{
    while (is_digit(*at))
        at++;
    return at;
}

bool tl_scan_number(tl_scanner *scanner, double *number)
{
    const char *start = scanner->at, *digits = start + (*start == '-'), *at = digits;
    if (scanner->fault)
        return false;
    if (!is_digit(*at)) {
        size_t length = scanner->lenient ? undefined_length(start) : 0;
        *number = NAN;
        return length && move_to(scanner, start + length);
    }
    uint64_t whole = 0;
    for (; is_digit(*at); at++)
        whole = 10 * whole + (uint64_t)(*at - '0');
    const char *end = *at == '.' && is_digit(at[1]) ? past_digits(at + 1) : at;
    if (*end == 'e' || *end == 'E') {
        const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
        end = is_digit(*exponent) ? past_digits(exponent) : end;
    }
    if (end == at && at - digits <= EXACT_DIGITS)
        *number = digits == start ? (double)whole : -(double)whole;
    else if (!tl_scan_real(start, number))
        *number = NAN;
    return move_to(scanner, end);
}

bool tl_scan_item(tl_scanner *scanner, size_t index)
{
    if (scanner->fault || take(scanner, ']'))
        return false;
    return !index || take(scanner, ',') || fail(scanner, scanner->at, "',' or ']' should be here");
}

bool tl_scan_member(tl_scanner *scanner, size_t index)
{
    if (take(scanner, '}'))
        return false;
    if (index && !take(scanner, ','))
        return fail(scanner, scanner->at, "',' or '}' should be here");
    if (!tl_scan_string(scanner))
        return fail(scanner, scanner->at, "a key in double quotes should be here");
    return take(scanner, ':') || fail(scanner, scanner->at, "':' should be here");
}

static void skip(tl_scanner *scanner, int depth)
{
    if (depth > DEEPEST) {
        fail(scanner, scanner->at, "it is nested too deeply");
    } else if (take(scanner, '{')) {
        for (size_t i = 0; tl_scan_member(scanner, i); i++)
            skip(scanner, depth + 1);
    } else if (take(scanner, '[')) {
        for (size_t i = 0; tl_scan_item(scanner, i); i++)
            skip(scanner, depth + 1);
    } else if (!tl_scan_string(scanner) && !tl_scan_take(scanner, "null") &&
               !tl_scan_take(scanner, "true") && !tl_scan_take(scanner, "false") &&
               !tl_scan_number(scanner, &(double){0})) {
        fail(scanner, scanner->at, "a value should be here");
    }
}

void tl_scan_skip(tl_scanner *scanner)
{
    skip(scanner, 0);
}
