// The process's standard output and standard error.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// Writes `text` to standard output and empties it.
MUST_CHECK struct error *console_write(struct buffer *text);

// Writes `text` from `start` on, and leaves it as it is.
MUST_CHECK struct error *console_write_rest(const struct buffer *text, size_t start);

MUST_CHECK struct error *console_flush(void);

// For output that comes a line at a time: unless it goes to a terminal, it is written in large
// blocks from now on.
void console_enlarge_buffer(void);

// Prints "singe: " and one line to standard error, with control characters escaped.
PRINTF_LIKE(1) void console_say(const char *format, ...);

enum colour_mode {
    COLOUR_AUTO,
    COLOUR_ALWAYS,
    COLOUR_NEVER
};

// Left to itself, singe uses colour only on a terminal, and not under NO_COLOR.
bool console_wants_colour(enum colour_mode mode);
