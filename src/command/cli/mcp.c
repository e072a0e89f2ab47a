/* tally mcp: the Model Context Protocol on stdio, which is JSON-RPC with one message to a line. */
#include "command/cli/commands.h"
#include "command/mcp/protocol.h"
#include "core/base/file.h"
#include <stdio.h>
#include <unistd.h>

static int mcp(TL_UNUSED void *options, TL_UNUSED const tl_arguments *arguments,
               TL_UNUSED tally_error *err)
{
    tl_text line = {0}, reply = {0};
    int status = 0;
    for (int byte = 0; byte != EOF && !status;) {
        tl_text_truncate(&line, 0);
        while ((byte = getchar()) != EOF && byte != '\n')
            if (line.length <= TL_LONGEST_MESSAGE)
                tl_text_repeat(&line, (char)byte, 1);
        tl_mcp_answer(&reply, &line);
        status = tl_write_text(STDOUT_FILENO, &reply);
        tl_text_free(&reply);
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
