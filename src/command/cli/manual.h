/* Help, manual pages and shell completion, all drawn from the commands' own tables. */
#ifndef TL_COMMAND_CLI_MANUAL_H
#define TL_COMMAND_CLI_MANUAL_H

#include "command/cli/commands.h"

/* `commands` ends with NULL. */
void tl_help_overview(tl_text *out, const tl_command *const *commands);
void tl_help_command(tl_text *out, const tl_command *command);

/* Writes man1/, bash/ and zsh/ under an existing directory. */
int tl_manual_write(const char *directory, const tl_command *const *commands, tally_error *err);

#endif
