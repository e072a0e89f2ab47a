#include "command/serve/http.h"

#include "core/base/library.h"
#include "core/base/platform.h"
#include <microhttpd.h>

enum { MOST_CONNECTIONS = 64, IDLE_SECONDS = 30 };

/* Linking it would load GnuTLS into every command, and so into the footprint that a child of
 * `tally stat` starts with. */
static struct {
    __typeof__(MHD_start_daemon) *start_daemon;
    __typeof__(MHD_stop_daemon) *stop_daemon;
    __typeof__(MHD_lookup_connection_value) *lookup_connection_value;
    __typeof__(MHD_create_response_from_buffer) *create_response_from_buffer;
    __typeof__(MHD_add_response_header) *add_response_header;
    __typeof__(MHD_queue_response) *queue_response;
    __typeof__(MHD_destroy_response) *destroy_response;
} mhd;

static const tl_symbol symbols[] = {
    {"MHD_start_daemon", &mhd.start_daemon},
    {"MHD_stop_daemon", &mhd.stop_daemon},
    {"MHD_lookup_connection_value", &mhd.lookup_connection_value},
    {"MHD_create_response_from_buffer", &mhd.create_response_from_buffer},
    {"MHD_add_response_header", &mhd.add_response_header},
    {"MHD_queue_response", &mhd.queue_response},
    {"MHD_destroy_response", &mhd.destroy_response},
};

static enum MHD_Result send_answer(struct MHD_Connection *connection, const tl_http_answer *answer)
{
    const char *const headers[][2] = {{"Content-Type", answer->type},
                                      {"Cache-Control", "no-store"},
                                      {"X-Content-Type-Options", "nosniff"},
                                      {"Cross-Origin-Resource-Policy", "same-origin"},
                                      {"Allow", "GET, HEAD"}};
    const tl_text *body = &answer->body.text;
    struct MHD_Response *response =
        mhd.create_response_from_buffer(body->length, body->bytes, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    for (size_t i = 0; i < TL_COUNT(headers); i++)
        mhd.add_response_header(response, headers[i][0], headers[i][1]);
    if (answer->location)
        mhd.add_response_header(response, "Location", answer->location);
    enum MHD_Result result = mhd.queue_response(connection, answer->status, response);
    mhd.destroy_response(response);
    return result;
}

static enum MHD_Result handle(void *served, struct MHD_Connection *connection, const char *path,
                              const char *method, TL_UNUSED const char *version,
                              TL_UNUSED const char *upload, TL_UNUSED size_t *upload_size,
                              TL_UNUSED void **state)
{
    tl_http_request request = {method, path,
                               mhd.lookup_connection_value(connection, MHD_HEADER_KIND, "Host")};
    tl_http_answer answer = tl_route(served, &request);
    enum MHD_Result result = send_answer(connection, &answer);
    tl_printer_free(&answer.body);
    return result;
}

int tl_http_start(const tl_served *served, int listener, tl_http **server, tally_error *err)
{
    int status = tl_library_load(TL_SONAME("libmicrohttpd", "12"), "libmicrohttpd12", symbols,
                                 TL_COUNT(symbols), err);
    if (status)
        return status;
    *server = (tl_http *)mhd.start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, handle, (void *)served,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    return *server ? 0
                   : tl_fail(err, EIO,
                             "libmicrohttpd would not start; check the limits on threads and open "
                             "files (ulimit -u, ulimit -n)");
}

void tl_http_stop(tl_http *server)
{
    mhd.stop_daemon((struct MHD_Daemon *)server);
}
