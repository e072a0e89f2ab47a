#include "core/view/pattern.h"

#include <string.h>

/* After a mismatch, only the latest star needs to take more text. */
static bool matches(const char *pattern, size_t pattern_length, const char *name, size_t length)
{
    size_t p = 0, n = 0, after_star = 0, taken = 0;
    while (n < length) {
        if (p < pattern_length && pattern[p] == '*') {
            after_star = ++p;
            taken = n;
        } else if (p < pattern_length && (pattern[p] == '?' || pattern[p] == name[n])) {
            p++;
            n++;
        } else if (after_star) {
            p = after_star;
            n = ++taken;
        } else {
            return false;
        }
    }
    while (p < pattern_length && pattern[p] == '*')
        p++;
    return p == pattern_length;
}

/* Tries the patterns with a minus, or those without, and stores whether there are any. */
static bool any_matches(const char *patterns, bool minus, const char *name, bool *any)
{
    for (const char *at = patterns; *(at += strspn(at, ", ")); at += strcspn(at, ",")) {
        if ((*at == '-') != minus)
            continue;
        *any = true;
        size_t length = strcspn(at + minus, ",");
        if (matches(at + minus, length, name, strlen(name)) ||
            matches(at + minus, length, name, strcspn(name, "(")))
            return true;
    }
    return false;
}

bool tl_patterns_reject(const char *patterns, const char *name)
{
    return any_matches(patterns, true, name, &(bool){false});
}

bool tl_patterns_admit(const char *patterns, const char *name)
{
    bool choosy = false;
    return (any_matches(patterns, false, name, &choosy) || !choosy) &&
           !tl_patterns_reject(patterns, name);
}
