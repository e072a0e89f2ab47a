#include "command/load/decode.h"

#include "core/base/file.h"
#include "core/base/memory.h"
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>

/* Without a mark, UTF-16 shows in the zero byte beside the first ASCII character. */
static const char *wide_encoding(const tl_text *text)
{
    const unsigned char *bytes = (const unsigned char *)text->bytes;
    if (text->length < 2)
        return NULL;
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]))
        return "UTF-16LE";
    if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]))
        return "UTF-16BE";
    return NULL;
}

static int convert(tl_text *text, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1)
        return -ENOTSUP;
    tl_text narrow = {0};
    char *in = text->bytes;
    int status = 0;
    for (size_t left = text->length; left && !status;) {
        char block[8192], *out = block;
        size_t room = sizeof block;
        if (iconv(converter, &in, &left, &out, &room) == (size_t)-1 && errno != E2BIG)
            status = -EILSEQ;
        tl_text_add(&narrow, block, sizeof block - room);
    }
    iconv_close(converter);
    tl_text_free(text);
    *text = narrow;
    return narrow.failed ? -ENOMEM : status;
}

/* Growing by doubling would hold a large file twice over. */
static void make_room(const char *path, size_t limit, tl_text *text)
{
    struct stat about;
    if (text->bytes || stat(path, &about) != 0 || (size_t)about.st_size > limit)
        return;
    text->bytes = tl_map((size_t)about.st_size + 1);
    text->capacity = text->bytes ? (size_t)about.st_size + 1 : 0;
}

int tl_decode_file(const char *path, size_t limit, tl_text *text, tally_error *err)
{
    make_room(path, limit, text);
    int code = -tl_file_read(strcmp(path, "-") ? path : "/dev/stdin", limit, text);
    if (code == EFBIG)
        return tl_fail(err, code,
                       "'%s' is larger than the limit of %zu MiB; check that it is the "
                       "right file",
                       path, limit >> 20);
    if (code)
        return tl_fail(err, code, "cannot read '%s': %s; check the path", path, tl_strerror(code));
    const char *encoding = wide_encoding(text);
    if (encoding && convert(text, encoding) != 0)
        return tl_fail(err, EILSEQ,
                       "'%s' starts like UTF-16, but is cut short or is not text; "
                       "save it as UTF-8",
                       path);
    if (text->length >= 3 && memcmp(text->bytes, "\xef\xbb\xbf", 3) == 0) {
        memmove(text->bytes, text->bytes + 3, text->length - 3);
        tl_text_truncate(text, text->length - 3);
    }
    return 0;
}
