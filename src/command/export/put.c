#include "command/export/put.h"

#include "core/base/strings.h"
#include "core/json/write.h"
#include <math.h>
#include <string.h>

void tl_put_number(tl_text *out, double number)
{
    if (!(number >= 0 && number < 9e18) || 2 * number != floor(2 * number)) {
        tl_json_number(out, number);
        return;
    }
    char digits[20], *first = digits + sizeof digits;
    uint64_t rest = (uint64_t)number;
    do {
        *--first = (char)('0' + rest % 10);
    } while (rest /= 10);
    tl_text_add(out, first, (size_t)(digits + sizeof digits - first));
    if (number != floor(number))
        tl_text_put(out, ".5");
}

void tl_put_json_string(tl_text *out, const char *prefix, const char *string)
{
    tl_text_put(out, prefix);
    if (string)
        tl_json_string(out, string);
    else
        tl_text_put(out, "null");
}

void tl_put_json_number(tl_text *out, const char *prefix, double number)
{
    tl_text_put(out, prefix);
    tl_put_number(out, number);
}

void tl_put_visible(tl_text *out, const char *string)
{
    size_t plain = 0;
    while (string[plain] >= ' ' && string[plain] <= '~')
        plain++;
    tl_text_add(out, string, plain);
    tl_text_visible(out, string + plain);
}

const char *tl_run_title(const tl_run *run)
{
    return run->program && run->program->name ? tl_base_name(run->program->name) : "tally run";
}
