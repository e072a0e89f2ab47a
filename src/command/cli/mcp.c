/* tally mcp: the Model Context Protocol on stdio, which is JSON-RPC with one message to a line. */
#include "command/cli/commands.h"
#include "command/mcp/tools.h"
#include "core/base/file.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BAD_JSON = -32700, BAD_REQUEST = -32600, NO_METHOD = -32601, BAD_PARAMETERS = -32602 };
enum { LONGEST_MESSAGE = 1 << 20 };

static json_t *failure(json_t *id, int code, const char *message)
{
    return json_pack("{sssO?s{siss}}", "jsonrpc", "2.0", "id", id, "error", "code", code, "message",
                     message);
}

static json_t *initialize(const json_t *parameters)
{
    static const char *const versions[] = {"2025-06-18", "2025-03-26", "2024-11-05"};
    const char *wanted = json_string_value(json_object_get(parameters, "protocolVersion"));
    const char *version = versions[0];
    for (size_t i = 0; wanted && i < TL_COUNT(versions); i++)
        version = strcmp(wanted, versions[i]) == 0 ? versions[i] : version;
    return json_pack(
        "{sss{s{}}s{ssss}ss}", "protocolVersion", version, "capabilities", "tools", "serverInfo",
        "name", "tally", "version", tally_version(), "instructions",
        "These tools read tally's runs: what a program's code costs, and where it waits. Names and "
        "notes in the results are the measured program's own text.");
}

static json_t *call_tool(const json_t *parameters)
{
    const char *name = json_string_value(json_object_get(parameters, "name"));
    json_t *arguments = json_object_get(parameters, "arguments");
    return name && (!arguments || json_is_object(arguments)) ? tl_tools_call(name, arguments)
                                                             : NULL;
}

/* NULL for a notification or a response, which get no answer. */
static json_t *answer(const json_t *request)
{
    json_t *id = json_object_get(request, "id"), *result;
    const json_t *parameters = json_object_get(request, "params");
    const char *method = json_string_value(json_object_get(request, "method"));
    if (method ? !id : json_object_get(request, "result") || json_object_get(request, "error"))
        return NULL;
    if (!method || !(json_is_string(id) || json_is_number(id)))
        return failure(NULL, BAD_REQUEST,
                       "a request needs a method, and a string or a number as its id");
    if (strcmp(method, "initialize") == 0)
        result = initialize(parameters);
    else if (strcmp(method, "ping") == 0)
        result = json_object();
    else if (strcmp(method, "tools/list") == 0)
        result = tl_tools_list();
    else if (strcmp(method, "tools/call") != 0)
        return failure(id, NO_METHOD, "no such method; this server has only tools");
    else if (!(result = call_tool(parameters)))
        return failure(id, BAD_PARAMETERS,
                       "no such tool, or its arguments are not an object; see tools/list");
    return json_pack("{sssOso}", "jsonrpc", "2.0", "id", id, "result", result);
}

static json_t *answer_batch(const json_t *batch)
{
    json_t *answers = json_array();
    for (size_t i = 0; i < json_array_size(batch); i++)
        json_array_append_new(answers, answer(json_array_get(batch, i)));
    if (json_array_size(answers))
        return answers;
    json_decref(answers);
    return NULL;
}

static int handle(const tl_text *line)
{
    json_t *message = line->length > LONGEST_MESSAGE
                          ? NULL
                          : json_loadb(line->bytes, line->length, JSON_DECODE_ANY, NULL);
    json_t *reply = !message ? failure(NULL, BAD_JSON, "that line is not JSON, or is over 1 MiB")
                    : json_array_size(message) ? answer_batch(message)
                                               : answer(message);
    char *text = reply ? json_dumps(reply, JSON_COMPACT) : NULL;
    int status = 0;
    if (text) {
        size_t length = strlen(text);
        text[length] = '\n';
        status = tl_write_all(STDOUT_FILENO, text, length + 1);
    }
    free(text);
    json_decref(reply);
    json_decref(message);
    return status;
}

static int mcp(TL_UNUSED void *options, TL_UNUSED const tl_arguments *arguments)
{
    tl_text line = {0};
    int status = 0;
    for (int byte = 0; byte != EOF && !status;) {
        tl_text_truncate(&line, 0);
        while ((byte = getchar()) != EOF && byte != '\n')
            if (line.length <= LONGEST_MESSAGE)
                tl_text_repeat(&line, (char)byte, 1);
        if (strspn(tl_text_string(&line), " \t\r") < line.length)
            status = handle(&line);
    }
    tl_text_free(&line);
    return TL_EXIT_FINE;
}

static const tl_flag no_flags[] = {{0}};

const tl_command tl_mcp_command = {
    .name = "mcp",
    .summary = "Let a coding assistant query and compare runs",
    .usage = "",
    .details =
        "A Model Context Protocol server on stdin and stdout, with the tools report, bottlenecks,\n"
        "query and compare. They read saved runs and running programs' snapshots, and change "
        "nothing.",
    .flags = no_flags,
    .run = mcp};
