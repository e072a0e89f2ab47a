/* Stands in for http.c in a build without libmicrohttpd. */
#include "command/serve/http.h"

int tl_http_start(TL_UNUSED const tl_served *served, TL_UNUSED int listener,
                  TL_UNUSED tl_http **server, tally_error *err)
{
    return tl_fail(err, ENOTSUP,
                   "this tally was built without libmicrohttpd; install it (Debian package "
                   "libmicrohttpd-dev) and build again");
}

void tl_http_stop(TL_UNUSED tl_http *server)
{
}
