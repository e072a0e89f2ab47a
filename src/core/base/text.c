#include "core/base/text.h"

#include "core/base/format.h"
#include "core/base/memory.h"
#include <stdatomic.h>
#include <string.h>

enum { LEAST_ROOM = 4096 };

/* A report makes a short text for each row. Handing its page on spares two system calls and a
 * fault. */
static char *_Atomic spare;

static char *take_room(size_t capacity)
{
    char *bytes = capacity == LEAST_ROOM ? atomic_exchange(&spare, NULL) : NULL;
    return bytes ? bytes : tl_map(capacity);
}

static void give_back(char *bytes, size_t capacity)
{
    tl_unmap(capacity == LEAST_ROOM ? atomic_exchange(&spare, bytes) : bytes, capacity);
}

/* Lengthens the text, and returns the new part for the caller to fill. */
static char *extend(tl_text *text, size_t length)
{
    if (text->failed)
        return NULL;
    if (!text->bytes || text->capacity - text->length <= length) {
        size_t capacity = TL_MAX(2 * (text->length + length), LEAST_ROOM);
        char *bytes = take_room(capacity);
        if (!bytes) {
            text->failed = true;
            return NULL;
        }
        if (text->bytes)
            memcpy(bytes, text->bytes, text->length);
        give_back(text->bytes, text->capacity);
        text->bytes = bytes;
        text->capacity = capacity;
    }
    text->length += length;
    text->bytes[text->length] = '\0';
    return text->bytes + text->length - length;
}

void tl_text_add(tl_text *text, const char *bytes, size_t length)
{
    char *end = extend(text, length);
    if (end)
        memcpy(end, bytes, length);
}

void tl_text_put(tl_text *text, const char *string)
{
    tl_text_add(text, string, strlen(string));
}

void tl_text_repeat(tl_text *text, char byte, size_t count)
{
    char *end = extend(text, count);
    if (end)
        memset(end, byte, count);
}

void tl_text_format(tl_text *text, const char *format, ...)
{
    char small[256];
    va_list args;
    va_start(args, format);
    size_t length = tl_vformat(small, sizeof small, format, args);
    va_end(args);
    char *end = extend(text, length);
    if (end && length < sizeof small) {
        memcpy(end, small, length);
    } else if (end) {
        va_start(args, format);
        tl_vformat(end, length + 1, format, args);
        va_end(args);
    }
}

void tl_text_code_point(tl_text *text, uint32_t point)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int rest = (point > 0x7f) + (point > 0x7ff) + (point > 0xffff);
    tl_text_repeat(text, (char)(leads[rest] | point >> 6 * rest), 1);
    while (rest--)
        tl_text_repeat(text, (char)(0x80 | (point >> 6 * rest & 0x3f)), 1);
}

static bool is_control(uint32_t point)
{
    bool reorders = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return point < 0x20 || (point >= 0x7f && point < 0xa0) || reorders;
}

void tl_text_visible(tl_text *text, const char *string)
{
    while (*string) {
        size_t length = 0;
        while (string[length] >= ' ' && string[length] <= '~')
            length++;
        uint32_t point = ' ';
        length = length ? length : tl_utf8_decode(string, &point);
        if (length && !is_control(point)) {
            tl_text_add(text, string, length);
            string += length;
        } else {
            tl_text_format(text, "\\x%02x", (unsigned char)*string++);
        }
    }
}

void tl_text_truncate(tl_text *text, size_t length)
{
    if (text->bytes && length < text->length)
        text->bytes[text->length = length] = '\0';
}

void tl_text_free(tl_text *text)
{
    give_back(text->bytes, text->capacity);
    *text = (tl_text){0};
}
