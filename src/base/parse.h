// Text as people type and save it: numbers, lists and lines.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

static inline bool equals(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

// What follows `prefix` in `string`, or NULL if it does not start so.
static inline const char *after_prefix(const char *string, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(string, prefix, length) == 0 ? string + length : NULL;
}

bool ends_with(const char *string, const char *suffix);

// Cuts white space from both ends, in place.
char *trim(char *string);

// Reads the whole of `text` as an unsigned number. `base` is as for strtoull().
MUST_CHECK bool parse_u64(const char *text, int base, uint64_t *value);

// Splits `*rest` at any of `separators`, in place, and returns the next item that is not blank,
// trimmed; NULL at the end.
char *next_item(char **rest, const char *separators);

// The contents of a text file without any UTF-8 byte-order mark, ready for next_line().
char *text_start(struct buffer *contents);

// Lines may end in LF, CRLF or CR.
static inline char *next_line(char **rest)
{
    return next_item(rest, "\r\n");
}

// Appends the numbers in a list such as "0,2-5", which is how CPUs and processes are named.
// None may exceed `largest`.
MUST_CHECK struct error *parse_number_list(const char *text, uint32_t largest, u32_vec *numbers);
