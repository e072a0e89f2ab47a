/* Every annotation, in code that is both C and C++. */
#include <tally/span.h>

#ifdef PLAIN
#define ANNOTATE(...)
#else
#define ANNOTATE(...) __VA_ARGS__
#endif

int work(int n, const char *name);

int work(int n, const char *name)
{
    ANNOTATE(TALLY_FUNCTION(); TALLY_SPAN("same line");)
    ANNOTATE(tally_span_note(name); tally_span_notef("%d", n);)
#if !defined(__OPTIMIZE__) && (defined(PLAIN) || defined(TALLY_DISABLE))
    (void)name; /* unoptimised code stores the user's own variable */
#else
    ANNOTATE(tally_span span = tally_span_begin(name); tally_span_end(span);)
    (void)name;
#endif
#if !defined(__cplusplus) && !defined(__clang__)
    if (n % 2)
        goto past;
#endif
    ANNOTATE(TALLY_SPAN("jumped over");)
    n *= 3;
#if !defined(__cplusplus) && !defined(__clang__)
past:
#endif
    return n;
}

int main(void)
{
    ANNOTATE(tally_spans_stop(); tally_spans_start(); tally_spans_reset();)
    ANNOTATE(tally_spans_measure("time", NULL);)
    int sum = 0;
    for (int i = 0; i < 4; i++)
        sum += work(i, "named");
    ANNOTATE(tally_spans_snapshot("/dev/null", NULL);)
    return !sum;
}
