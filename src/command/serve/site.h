/* What `tally serve` answers, apart from how HTTP carries it. */
#ifndef TL_COMMAND_SERVE_SITE_H
#define TL_COMMAND_SERVE_SITE_H

#include "core/run/merge/combine.h"
#include "core/view/page.h"

typedef struct tl_site {
    tl_strings paths; /* the runs, which are read afresh for each request */
    tl_strings hosts; /* names that a Host header may have, besides localhost and addresses */
    size_t histograms;
} tl_site;

typedef struct tl_request {
    const char *method, *path;
    const char *host; /* the header, or NULL */
} tl_request;

typedef struct tl_answer {
    unsigned status;
    const char *type;
    tl_page body; /* the caller frees it */
} tl_answer;

tl_answer tl_site_answer(const tl_site *site, const tl_request *request);

#endif
