/* The tools that `tally mcp` offers. They only read. */
#ifndef TL_COMMAND_MCP_TOOLS_H
#define TL_COMMAND_MCP_TOOLS_H

#include <jansson.h>

/* The results of tools/list and tools/call. The second is NULL if there is no such tool. */
json_t *tl_tools_list(void);
json_t *tl_tools_call(const char *name, json_t *arguments);

#endif
