/* How client.c speaks to the translator: the instruction `nopl TL_REQUEST_MARK(%rax,%rax)`, with
 * the request in rdi and its argument in rsi. The translator sets rax to 1. */
#ifndef TL_CORE_EXACT_REQUEST_H
#define TL_CORE_EXACT_REQUEST_H

enum {
    TL_REQUEST_MARK = 0x796c6174,
    /* An auxiliary vector entry: the address of the reason why counting stopped, or of "". */
    TL_AT_REFUSAL = 0x796c6174
};

typedef enum {
    TL_REQUEST_PROBE,
    TL_REQUEST_READ_THREAD,
    TL_REQUEST_READ_ALL,
    TL_REQUEST_SUSPEND,
    TL_REQUEST_RESUME,
    TL_REQUEST_WEIGHT,
    TL_REQUEST_SIMULATED_THREAD, /* these four go unanswered unless it is simulating */
    TL_REQUEST_SIMULATED_ALL,
    TL_REQUEST_MODEL,
    TL_REQUEST_FORGET_BRANCHES
} tl_exact_request;

#endif
