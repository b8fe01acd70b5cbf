#include "cli/command.h"

// In the order that help lists them.
#define EACH_COMMAND(X)

#define DECLARE(name) extern const struct command name##_command;
EACH_COMMAND(DECLARE)

#define LIST(name) &name##_command,
const struct command *const commands[] = {EACH_COMMAND(LIST) NULL};
