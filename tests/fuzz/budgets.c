#include "command/compare/rules.h"
#include "fuzz.h"

static void fuzz_text(const char *text)
{
    tl_arena arena = {0};
    tl_rules rules = {0};
    tally_error err;
    if (tl_rules_parse(&arena, "budgets", text, &rules, &err) && !strstr(err.message, ", line "))
        abort();
    TL_EACH(rule, &rules)
        if (!rule->pattern || !(rule->amount.value >= 0) ||
            (tl_rule_is_limit(rule) && !rule->metric))
            abort();
    tl_arena_free(&arena);
}
