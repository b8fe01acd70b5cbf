// The body of `singe record`, for the commands that record with events of their own choosing.
#pragma once

#include "cli/command.h"
#include "cli/record_options.h"

struct record_command_options {
    struct record_options record;
    bool quiet;
    bool verbose;
};

// Over a `struct record_command_options`.
extern const struct option_spec record_message_specs[];

// Records the invocation's operands under a `struct record_command_options`, and says how it went.
MUST_CHECK struct error *record_run(const void *parsed, struct invocation *invocation);
