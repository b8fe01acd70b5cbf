// Text that is safe for a terminal: names with their control characters escaped, widths in
// columns, and colour.
#pragma once

#include "base/buffer.h"

// Adds a name from a profile. Control characters and invalid UTF-8 become `\xNN`. Returns the
// number of columns that it takes.
size_t text_add_name(struct buffer *text, const char *name);

// As text_add_name(), for as many whole characters as fit in `width` columns.
size_t text_add_cut(struct buffer *text, const char *name, size_t width);

// As text_add_name(), for `length` bytes of a source line: tabs are kept.
void text_add_source(struct buffer *text, const char *line, size_t length);

// Adds a name and the spaces that bring it to `width` columns, on its right or on its left.
void text_add_left(struct buffer *text, const char *name, size_t width);
void text_add_right(struct buffer *text, const char *name, size_t width);

// The number of columns that text_add_name() would take.
size_t text_width(const char *name);

enum colour {
    COLOUR_NONE,
    COLOUR_RED,
    COLOUR_GREEN,
    COLOUR_BLUE,
    COLOUR_MAGENTA,
    COLOUR_BOLD,
};

// Red from 5%, green above 0.5%, and none below.
enum colour colour_of_percent(double percent);

// Both add nothing for COLOUR_NONE.
void text_begin_colour(struct buffer *text, enum colour colour);
void text_end_colour(struct buffer *text, enum colour colour);
