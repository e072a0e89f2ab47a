/* The Model Context Protocol, apart from how its lines are carried.
 *
 * Up to revision 2025-11-25, a client opens with `initialize`. From 2026-07-28 there is no opening,
 * and each request names its revision. This server keeps no state, so it answers both at any time.
 */
#ifndef TL_COMMAND_MCP_PROTOCOL_H
#define TL_COMMAND_MCP_PROTOCOL_H

#include "core/base/text.h"

enum { TL_LONGEST_MESSAGE = 1 << 20 };

/* Fills an empty `reply` with one line, or leaves it empty if no answer is due. */
void tl_mcp_answer(tl_text *reply, const tl_text *line);

#endif
