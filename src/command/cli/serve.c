/* tally serve */
#include "command/cli/commands.h"
#include "command/load/read.h"
#include "command/serve/http.h"
#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/strings.h"
#include <netdb.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define USUAL_HOST "127.0.0.1"
#define USUAL_PORT "8255"

typedef struct serve_options {
    const char *listen;
    tl_strings hosts;
    uint64_t limit;
} serve_options;

static const tl_flag flags[] = {
    TL_FLAG(serve_options, "listen", TEXT, listen, "[ADDRESS:]PORT",
            "instead of " USUAL_HOST ":" USUAL_PORT "; port 0 takes any free one"),
    TL_FLAG(serve_options, "allow-host", TEXTS, hosts, "NAME", "also answer to this host name"),
    TL_FLAG(serve_options, "limit", COUNT, limit, "N", "give histograms to N spans of each run"),
    {0},
};

static int resolve(const char *text, struct addrinfo **address, tally_error *err)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM,
                                   .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV};
    char host[NI_MAXHOST] = USUAL_HOST;
    const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
    int brackets = colon && *text == '[' && colon[-1] == ']';
    if (colon && colon > text && !tl_starts_with(text, "localhost:"))
        tl_format(host, sizeof host, "%.*s", (int)(colon - text) - 2 * brackets, text + brackets);
    uint64_t number;
    if (tl_parse_u64(port, &number) && number <= UINT16_MAX &&
        getaddrinfo(host, port, &hints, address) == 0)
        return 0;
    return tl_fail(err, EINVAL,
                   "--listen takes a port, or a numeric address and a port, such as 9000, "
                   "0.0.0.0:9000 or [::1]:9000, not '%.100s'",
                   text);
}

/* Returns the socket, or a negative errno. */
static int open_listener(const char *text, tally_error *err)
{
    struct addrinfo *address;
    int status = resolve(text, &address, err);
    if (status)
        return status;
    int fd = socket(address->ai_family, SOCK_STREAM, 0);
    bool ready = fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                 bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0;
    int code = errno;
    freeaddrinfo(address);
    if (ready)
        return fd;
    if (fd >= 0)
        close(fd);
    return tl_fail(err, code, "cannot listen on %s: %s; choose another with --listen", text,
                   tl_strerror(code));
}

static void announce(int listener)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (getsockname(listener, (struct sockaddr *)&address, &size) != 0 ||
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return;
    bool is_six = address.ss_family == AF_INET6;
    tl_complain("serving http://%s%s%s:%s/ with /metrics, /run.json and /runs/", is_six ? "[" : "",
                host, is_six ? "]" : "", port);
    if (strncmp(host, "127.", 4) != 0 && strcmp(host, "::1") != 0)
        tl_complain("anyone who can reach that address can read these runs");
}

/* A file that is not there yet is waited for, since its program may start later. */
static int check_run(const char *path, tally_error *err)
{
    struct stat about;
    bool exists = stat(path, &about) == 0;
    if (strcmp(path, "-") == 0 || (exists && !S_ISREG(about.st_mode)))
        return tl_fail(err, EINVAL, "'%s' is not a plain file; give the file that TALLY_OUT names",
                       path);
    if (!exists) {
        tl_complain("'%s' does not exist yet; it will be served once it does", path);
        return 0;
    }
    tl_run run;
    int status = tl_run_load(path, &run, err);
    tl_run_free(&run);
    return status;
}

static int check_runs(const tl_strings *paths, tally_error *err)
{
    int status = 0;
    for (size_t i = 0; !status && i < paths->count; i++)
        status = TL_FIND(paths, paths->items[i]) == &paths->items[i]
                     ? check_run(paths->items[i], err)
                     : tl_fail(err, EINVAL, "'%s' is given twice; give it once", paths->items[i]);
    return status;
}

static int serve(void *ctx, const tl_arguments *arguments, tally_error *err)
{
    const serve_options *options = ctx;
    const tl_served served = {arguments->words, options->hosts, options->limit};
    int status = check_runs(&served.paths, err);
    int listener =
        status ? status : open_listener(options->listen ? options->listen : USUAL_PORT, err);
    if (listener < 0)
        return err->code;
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    signal(SIGPIPE, SIG_IGN);
    tl_http *server;
    if (tl_http_start(&served, listener, &server, err) != 0)
        return err->code;
    announce(listener);
    sigwait(&stops, &(int){0});
    tl_http_stop(server);
    return TL_EXIT_FINE;
}

const tl_command tl_serve_command = {
    .name = "serve",
    .summary = "Offer runs to a browser and to Prometheus",
    .usage = "RUN... [FLAGS]",
    .details = "Each request reads the files afresh. A program keeps its file current if it is\n"
               "run with TALLY_OUT=FILE and TALLY_INTERVAL=SECONDS.",
    .flags = flags,
    .options_size = sizeof(serve_options),
    .least_words = 1,
    .most_words = SIZE_MAX,
    .run = serve};
