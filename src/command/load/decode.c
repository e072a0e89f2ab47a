/* Reads a text file as editors and shells save it. */
#include "command/load/read.h"
#include "core/base/file.h"
#include "core/base/memory.h"
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>

/* Gives a text room for this many bytes, and its terminator. */
static tl_text with_room(size_t size)
{
    char *bytes = tl_map(size + 1);
    return (tl_text){.bytes = bytes, .capacity = bytes ? size + 1 : 0};
}

/* PowerShell saves UTF-16, with a byte-order mark. Two of its bytes become at most three. */
static bool convert_utf16(tl_text *text)
{
    size_t left = text->length, room = left / 2 * 3;
    tl_text narrow = with_room(room);
    char *in = text->bytes, *out = narrow.bytes;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter != (iconv_t)-1) {
        if (out)
            iconv(converter, &in, &left, &out, &room);
        iconv_close(converter);
    }
    narrow.length = (size_t)(out - narrow.bytes);
    tl_text_free(text);
    *text = narrow;
    return left == 0;
}

int tl_decode_file(const char *path, size_t limit, tl_text *text, tally_error *err)
{
    struct stat about;
    if (stat(path, &about) == 0 && (size_t)about.st_size <= limit)
        *text = with_room((size_t)about.st_size); /* doubling would hold a large file twice over */
    int code = -tl_file_read(strcmp(path, "-") ? path : "/dev/stdin", limit, text);
    if (code == EFBIG)
        return tl_fail(err, code,
                       "'%s' is larger than the limit of %zu MiB; check that it is the right file",
                       path, limit >> 20);
    if (code)
        return tl_fail(err, code, "cannot read '%s': %s; check the path", path, tl_strerror(code));
    const char *start = tl_text_string(text);
    if (!strncmp(start, "\xff\xfe", 2) || !strncmp(start, "\xfe\xff", 2)) {
        if (!convert_utf16(text))
            return tl_fail(
                err, EILSEQ,
                "'%s' starts like UTF-16, but is cut short or is not text; save it as UTF-8", path);
    } else if (!strncmp(start, "\xef\xbb\xbf", 3)) {
        memmove(text->bytes, text->bytes + 3, text->length - 3);
        tl_text_truncate(text, text->length - 3);
    } else if (text->length >= 2 && (!start[0] || !start[1])) {
        return tl_fail(
            err, EILSEQ,
            "'%s' has a zero byte, so it is not UTF-8 text; if it is UTF-16, save it as UTF-8",
            path);
    }
    return 0;
}
