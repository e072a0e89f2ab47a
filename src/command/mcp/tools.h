/* The tools that `tally mcp` offers. They only read. */
#ifndef TL_COMMAND_MCP_TOOLS_H
#define TL_COMMAND_MCP_TOOLS_H

#include "core/json/value.h"

/* These append the members of the result of tools/list and tools/call, without braces. The second
 * gives false if there is no such tool. */
void tl_tools_list(tl_text *out);
bool tl_tools_call(tl_text *out, const char *name, const tl_json *arguments);

#endif
