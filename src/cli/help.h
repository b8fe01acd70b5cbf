// Help text, made from the tables of commands and options.
#pragma once

#include "base/buffer.h"
#include "cli/command.h"

void help_overview(struct buffer *text);
void help_command(struct buffer *text, const struct command *command);
