/* Whatever a client sends, the answer is nothing, or one line of JSON. */
#include "command/mcp/protocol.h"
#include "core/json/scan.h"
#include "fuzz.h"

static void fuzz_text(const char *text)
{
    tl_text line = {0}, reply = {0};
    /* A tool would read whichever file or process the input named; run.c covers what they load. */
    if (strstr(text, "call") || strchr(text, '\\') || strchr(text, '\n'))
        return;
    tl_text_put(&line, text);
    tl_mcp_answer(&reply, &line);
    if (reply.length) {
        tl_scanner scanner = tl_scan_start(reply.bytes);
        tl_scan_skip(&scanner);
        if (scanner.fault || *scanner.at || strcspn(reply.bytes, "\r\n") != reply.length - 1)
            abort();
        tl_text_free(&scanner.string);
    }
    tl_text_free(&line);
    tl_text_free(&reply);
}
