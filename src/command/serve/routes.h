/* What `tally serve` answers, apart from how HTTP carries it. */
#ifndef TL_COMMAND_SERVE_ROUTES_H
#define TL_COMMAND_SERVE_ROUTES_H

#include "core/run/merge/combine.h"
#include "core/view/printer.h"

typedef struct tl_served {
    tl_strings paths; /* the runs, which are read afresh for each request */
    tl_strings hosts; /* names that a Host header may have, besides localhost and addresses */
    size_t histograms;
} tl_served;

typedef struct tl_http_request {
    const char *method, *path;
    const char *host; /* the header, or NULL */
} tl_http_request;

typedef struct tl_http_answer {
    unsigned status;
    const char *type;
    const char *location; /* of a redirection */
    tl_printer body;      /* the caller frees it */
} tl_http_answer;

tl_http_answer tl_route(const tl_served *served, const tl_http_request *request);

#endif
