#include "command/serve/routes.h"

#include "command/export/formats.h"
#include "command/html/html.h"
#include "command/load/read.h"
#include "core/base/strings.h"
#include "core/json/write.h"
#include <arpa/inet.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define PLAIN "text/plain; charset=utf-8"
#define HTML "text/html; charset=utf-8"

enum {
    OK = 200,
    MOVED = 301,
    FORBIDDEN = 403,
    NOT_FOUND = 404,
    BAD_METHOD = 405,
    UNAVAILABLE = 503
};

static tl_http_answer refusal(unsigned status, const char *why)
{
    tl_http_answer answer = {.status = status, .type = PLAIN};
    tl_text_visible(&answer.body.text, why);
    tl_text_put(&answer.body.text, "\n");
    return answer;
}

/* A page finds its figures beside itself, so its address must end with a slash. */
static tl_http_answer add_slash(const char *path)
{
    tl_http_answer answer = {.status = MOVED, .type = PLAIN};
    answer.location = tl_arena_format(&answer.body.scratch, "%s/", tl_base_name(path));
    return answer;
}

/* A web page can point a name of its own at this machine, and then read what is served under that
 * name. It cannot do so with a bare address. */
static bool admits(const tl_served *served, const char *header)
{
    char name[256];
    unsigned char address[sizeof(struct in6_addr)];
    bool bracketed = *header == '[';
    size_t length = strcspn(header + bracketed, bracketed ? "]" : ":");
    const char *rest = header + bracketed + length;
    if (length >= sizeof name || (bracketed && *rest++ != ']') ||
        (*rest && (*rest != ':' || rest[1 + strspn(rest + 1, "0123456789")])))
        return false;
    memcpy(name, header + bracketed, length);
    name[length] = '\0';
    bool known = strcasecmp(name, "localhost") == 0;
    TL_EACH(host, &served->hosts)
        known |= strcasecmp(name, *host) == 0;
    return known || inet_pton(bracketed ? AF_INET6 : AF_INET, name, address) == 1;
}

static double saved_at(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 ? (double)about.st_mtime : NAN;
}

/* One program that has not yet saved its run must not hide the others. */
static tl_http_answer metrics(const tl_served *served)
{
    tl_http_answer answer = {.status = OK, .type = "text/plain; version=0.0.4; charset=utf-8"};
    size_t count = served->paths.count;
    tl_run *runs = tl_arena_alloc(&answer.body.scratch, count, sizeof *runs);
    tl_exposed *exposed = tl_arena_alloc(&answer.body.scratch, count, sizeof *exposed);
    if (!runs || !exposed)
        return answer;
    for (size_t i = 0; i < count; i++) {
        const char *path = served->paths.items[i];
        bool read = tl_run_load(path, &runs[i], NULL) == 0;
        exposed[i] = (tl_exposed){read ? &runs[i] : NULL, path, saved_at(path)};
    }
    tl_export_prometheus(&answer.body, exposed, count, served->histograms);
    for (size_t i = 0; i < count; i++)
        tl_run_free(&runs[i]);
    return answer;
}

static tl_http_answer render(const tl_run *run, const char *leaf)
{
    tl_http_answer answer = {.status = OK, .type = *leaf ? "application/json" : HTML};
    if (!*leaf)
        tl_html_report(&answer.body, &(tl_html_contents){run, .is_live = true});
    else if (strcmp(leaf, "page.json") == 0)
        tl_html_run_data(&answer.body.text, &answer.body.scratch, run);
    else
        tl_json_write(&answer.body.text, &tl_run_shape, run);
    return answer;
}

/* A browser gets the page all the same, which keeps asking until there is a run. */
static tl_http_answer no_run_yet(const char *why, const char *leaf)
{
    if (*leaf)
        return refusal(UNAVAILABLE, why);
    tl_http_answer answer = render(NULL, leaf);
    answer.status = UNAVAILABLE;
    return answer;
}

static tl_http_answer render_merged(tl_merge_input *inputs, size_t count,
                                    const tl_strings *troubles, const char *leaf)
{
    tl_run merged;
    tally_error err;
    int status = tl_combine(&merged, inputs, count, &err);
    TL_EACH(trouble, troubles)
        tl_strings_add_once(&merged.arena, &merged.warnings, *trouble);
    tl_http_answer answer = status ? refusal(UNAVAILABLE, err.message) : render(&merged, leaf);
    tl_run_free(&merged);
    return answer;
}

static tl_http_answer show_runs(const char *const *paths, size_t count, const char *leaf)
{
    if (*leaf && strcmp(leaf, "page.json") != 0 && strcmp(leaf, "run.json") != 0)
        return refusal(NOT_FOUND, "there is no such page; try /, /run.json, /metrics or /runs/");
    tl_arena arena = {0};
    tl_strings troubles = {0};
    tally_error err = {.message = "out of memory"};
    tl_merge_input *inputs = tl_arena_alloc(&arena, count, sizeof *inputs);
    size_t loaded = 0;
    for (size_t i = 0; inputs && i < count; i++) {
        inputs[loaded].path = paths[i];
        if (tl_run_load(paths[i], &inputs[loaded].run, &err) == 0) {
            loaded++;
            continue;
        }
        tl_run_free(&inputs[loaded].run);
        TL_APPEND_FORMAT(&arena, &troubles, "left out: %s", err.message);
    }
    tl_http_answer answer;
    if (!loaded)
        answer = no_run_yet(err.message, leaf);
    else
        answer = count == 1 ? render(&inputs[0].run, leaf)
                            : render_merged(inputs, loaded, &troubles, leaf);
    while (loaded--)
        tl_run_free(&inputs[loaded].run);
    tl_arena_free(&arena);
    return answer;
}

static tl_http_answer list_runs(const tl_served *served)
{
    tl_http_answer answer = {.status = OK, .type = HTML};
    tl_text *out = &answer.body.text;
    tl_text_put(out,
                "<!doctype html>\n<html lang=\"en\">\n<title>Runs · tally</title>\n"
                "<meta name=\"color-scheme\" content=\"light dark\">\n"
                "<body style=\"font: 15px/1.7 system-ui; margin: 2em\">\n<h1>Runs</h1>\n<ol>\n");
    for (size_t i = 0; i < served->paths.count; i++) {
        tl_text_format(out, "<li><a href=\"%zu/\">", i + 1);
        tl_html_text(out, served->paths.items[i]);
        tl_text_format(out, "</a> (<a href=\"%zu/run.json\">JSON</a>)\n", i + 1);
    }
    tl_text_put(out, "</ol>\n<p><a href=\"../\">All together</a> · "
                     "<a href=\"../metrics\">Prometheus</a>\n");
    return answer;
}

/* A request only ever picks a run by its number, and never names a file. */
static tl_http_answer route(const tl_served *served, const char *path)
{
    static const char prefix[] = "/runs/";
    if (strcmp(path, "/metrics") == 0)
        return metrics(served);
    if (strcmp(path, prefix) == 0)
        return list_runs(served);
    if (strcmp(path, "/runs") == 0)
        return add_slash(path);
    if (!tl_starts_with(path, prefix))
        return show_runs(served->paths.items, served->paths.count, *path == '/' ? path + 1 : "?");
    char *rest;
    const char *digits = path + strlen(prefix);
    unsigned long number = strtoul(digits, &rest, 10);
    if (!isdigit((unsigned char)*digits) || !number || number > served->paths.count ||
        (*rest && *rest != '/'))
        return refusal(NOT_FOUND, "there is no such run; /runs/ lists them");
    return *rest ? show_runs(&served->paths.items[number - 1], 1, rest + 1) : add_slash(path);
}

tl_http_answer tl_route(const tl_served *served, const tl_http_request *request)
{
    if (!request->host || !admits(served, request->host))
        return refusal(FORBIDDEN, "this server does not go by that name; use its address, or "
                                  "start it with --allow-host NAME");
    if (strcmp(request->method, "GET") != 0 && strcmp(request->method, "HEAD") != 0)
        return refusal(BAD_METHOD, "this server only answers GET and HEAD");
    tl_http_answer answer = route(served, request->path);
    if (!answer.body.text.failed && !answer.body.scratch.failed)
        return answer;
    tl_printer_free(&answer.body);
    return refusal(UNAVAILABLE, "out of memory");
}
