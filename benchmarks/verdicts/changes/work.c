/* Harmful: the new side does more. */
#include "jobs.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <jansson.h>
#include <pcre2.h>
#include <string.h>

CHANGE(work, more_fields, KERNEL)
{
    return study_format(CHANGED ? 109 : 100);
}

CHANGE(work, second_pass, .set_up = study_make_text)
{
    enum { SIZE = 4096, HEADER = 768 };
    uint32_t hash = 0;
    for (int i = 0; i < SIZE; i++)
        hash = (hash ^ (unsigned char)study_text[i]) * 16777619;
    for (int i = 0; CHANGED && i < HEADER; i++)
        hash = (hash ^ (unsigned char)study_text[i]) * 2654435761U + (hash >> 15);
    return hash;
}

CHANGE(work, length_in_loop, .set_up = study_make_text)
{
    const char *tail = study_text + TEXT_SIZE - 300;
    size_t length = strlen(tail);
    long slashes = 0;
    for (size_t i = 0; i < (CHANGED ? strlen(tail) : length); i++) {
        slashes += tail[i] == '/';
        HIDE(slashes);
    }
    return slashes;
}

CHANGE(work, zlib_level, .set_up = study_make_text, .library = "zlib")
{
    return job_zlib(CHANGED ? 5 : 3);
}

CHANGE(work, zstd_level, .set_up = study_make_text, .library = "zstd")
{
    return job_zstd(CHANGED ? 3 : 1);
}

CHANGE(work, lz4_verify, .set_up = study_make_text, .library = "lz4")
{
    return job_lz4(CHANGED);
}

CHANGE(work, pcre2_caseless, .set_up = study_make_text, .library = "PCRE2")
{
    return job_pcre2("timeout/[0-9]+", CHANGED ? PCRE2_CASELESS : 0);
}

CHANGE(work, expat_namespaces, .library = "expat")
{
    return job_expat(CHANGED);
}

CHANGE(work, jansson_indent, .library = "jansson")
{
    return job_jansson(CHANGED ? JSON_INDENT(2) : JSON_COMPACT);
}

static void load_sum(void)
{
    job_lua_load(CHANGED ? "step = 3 return function() local s = 0 "
                           "for i = 1, 500 do s = s + i * step % 7 end return s end"
                         : "return function() local s, step = 0, 3 "
                           "for i = 1, 500 do s = s + i * step % 7 end return s end");
}

CHANGE(work, lua_global, .set_up = load_sum, .library = "Lua")
{
    return job_lua(false);
}
