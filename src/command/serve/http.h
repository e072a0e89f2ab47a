/* Serves runs through libmicrohttpd, which is loaded only when it is needed. */
#ifndef TL_COMMAND_SERVE_HTTP_H
#define TL_COMMAND_SERVE_HTTP_H

#include "command/serve/routes.h"

typedef struct tl_http tl_http;

/* Answers on a listening socket, from a thread of its own. On success it owns the socket. */
int tl_http_start(const tl_served *served, int listener, tl_http **server, tally_error *err);
void tl_http_stop(tl_http *server);

#endif
