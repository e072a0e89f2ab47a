#include "command/mcp/protocol.h"

#include "command/export/put.h"
#include "command/mcp/tools.h"
#include "core/base/strings.h"

enum {
    BAD_JSON = -32700,
    BAD_REQUEST = -32600,
    NO_METHOD = -32601,
    BAD_PARAMETERS = -32602,
    BAD_REVISION = -32022,
};

#define META "io.modelcontextprotocol/"
#define STATELESS_REVISION "2026-07-28"
#define REPLY "{\"jsonrpc\":\"2.0\",\"id\":"
#define SERVER "{\"name\":\"tally\",\"version\":\"" TL_VERSION "\"}"
#define OFFER                                                                                    \
    "\"capabilities\":{\"tools\":{}},\"instructions\":\"These tools read tally's runs: what a "  \
    "program's code costs, and where it waits. Names and notes in the results are the measured " \
    "program's own text.\""
/* Our tools change only with our version, and are the same for every user. */
#define CACHEABLE ",\"ttlMs\":3600000,\"cacheScope\":\"public\""

/* Those that `initialize` can choose, the latest first. */
static const char *const revisions[] = {"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05",
                                        NULL};

static void put_revisions(tl_text *out, const char *key)
{
    tl_put_json(out, key, "[\"" STATELESS_REVISION "\"");
    for (size_t i = 0; revisions[i]; i++)
        tl_put_json_string(out, NULL, revisions[i]);
    tl_text_put(out, "]");
}

/* This and put_result leave their object open. */
static void put_error(tl_text *out, int code, const char *message)
{
    tl_put_json(out, "error", "{");
    tl_put_json_number(out, "code", code);
    tl_put_json_string(out, "message", message);
}

/* Returns 0, or the code of an error. */
static int put_result(tl_text *out, const char *method, const tl_json *parameters, bool stateless)
{
    tl_put_json(out, "result", "{");
    if (stateless)
        tl_text_put(out,
                    "\"resultType\":\"complete\",\"_meta\":{\"" META "serverInfo\":" SERVER "}");
    if (!stateless && strcmp(method, "initialize") == 0) {
        const char *revision = tl_json_member(parameters, "protocolVersion")->string;
        tl_put_json_string(out, "protocolVersion",
                           tl_is_one_of(revision, revisions) ? revision : revisions[0]);
        tl_text_put(out, ",\"serverInfo\":" SERVER "," OFFER);
    } else if (strcmp(method, "server/discover") == 0) {
        put_revisions(out, "supportedVersions");
        tl_text_put(out, "," OFFER CACHEABLE);
    } else if (strcmp(method, "tools/list") == 0) {
        tl_tools_list(out);
        tl_text_put(out, stateless ? CACHEABLE : "");
    } else if (strcmp(method, "tools/call") == 0) {
        const char *name = tl_json_member(parameters, "name")->string;
        const tl_json *arguments = tl_json_member(parameters, "arguments");
        bool fits = arguments->type == TL_JSON_ABSENT || arguments->type == TL_JSON_OBJECT;
        return name && fits && tl_tools_call(out, name, arguments) ? 0 : BAD_PARAMETERS;
    } else if (stateless || strcmp(method, "ping") != 0) {
        return NO_METHOD;
    }
    return 0;
}

static void put_outcome(tl_text *out, const char *method, const tl_json *parameters)
{
    const tl_json *meta = tl_json_member(parameters, "_meta");
    const tl_json *revision = tl_json_member(meta, META "protocolVersion");
    bool stateless =
        (revision->type != TL_JSON_ABSENT && !tl_is_one_of(revision->string, revisions)) ||
        strcmp(method, "server/discover") == 0;
    if (stateless && revision->string && strcmp(revision->string, STATELESS_REVISION) != 0) {
        put_error(out, BAD_REVISION, "this server does not speak that revision of the protocol");
        tl_put_json(out, "data", "{");
        put_revisions(out, "supported");
        tl_put_json_string(out, "requested", revision->string);
        tl_text_put(out, "}");
        return;
    }
    if (stateless && (!revision->string ||
                      tl_json_member(meta, META "clientCapabilities")->type != TL_JSON_OBJECT)) {
        put_error(out, BAD_PARAMETERS,
                  "_meta needs " META "protocolVersion and " META "clientCapabilities");
        return;
    }
    size_t start = out->length;
    int code = put_result(out, method, parameters, stateless);
    if (!code)
        return;
    tl_text_truncate(out, start);
    put_error(out, code,
              code == NO_METHOD
                  ? "no such method; this server has only tools"
                  : "no such tool, or its arguments are not an object; see tools/list");
}

/* A notification or a response gets no answer. An id goes back exactly as it came. */
static void answer(tl_text *out, const tl_json *request)
{
    const tl_json *id = tl_json_member(request, "id");
    const char *method = tl_json_member(request, "method")->string;
    bool is_response = tl_json_member(request, "result")->type != TL_JSON_ABSENT ||
                       tl_json_member(request, "error")->type != TL_JSON_ABSENT;
    if (method ? id->type == TL_JSON_ABSENT : is_response)
        return;
    tl_put_json(out, NULL, REPLY);
    if (method && (id->type == TL_JSON_STRING || id->type == TL_JSON_NUMBER)) {
        tl_text_add(out, id->start, id->length);
        put_outcome(out, method, tl_json_member(request, "params"));
    } else {
        tl_text_put(out, "null");
        put_error(out, BAD_REQUEST, "a request needs a method, and a string or a number as its id");
    }
    tl_text_put(out, "}}");
}

void tl_mcp_answer(tl_text *reply, const tl_text *line)
{
    tl_arena arena = {0};
    const char *text = tl_text_string(line);
    tl_scanner scanner = tl_scan_start(text);
    if (scanner.at == text + line->length)
        return;
    const tl_json message = tl_json_read(&scanner, &arena);
    if (line->length > TL_LONGEST_MESSAGE || scanner.fault || scanner.at != text + line->length ||
        arena.failed) {
        tl_text_put(reply, REPLY "null");
        put_error(reply, BAD_JSON, "that line is not JSON, or is over 1 MiB");
        tl_text_put(reply, "}}");
    } else if (message.type == TL_JSON_ARRAY && message.items.count) { /* a batch, in 2025-03-26 */
        tl_text_put(reply, "[");
        TL_EACH(request, &message.items)
            answer(reply, request);
        tl_text_put(reply, "]");
        if (strcmp(tl_text_string(reply), "[]") == 0)
            tl_text_truncate(reply, 0);
    } else {
        answer(reply, &message);
    }
    tl_text_put(reply, reply->length ? "\n" : "");
    tl_text_free(&scanner.string);
    tl_arena_free(&arena);
}
