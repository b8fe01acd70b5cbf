// Text files with a symbol on each line, as kallsyms and perf maps are. Private to this layer.
// They have up to millions of lines, so each byte is looked at as few times as can be.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define LISTING_LIMIT (2 * GIB)

struct listing {
    const char *path;
    struct buffer text; // Lines are cut up in place.
    char *rest;
    size_t line_number;
    size_t bad_lines;
    size_t first_bad_line;
};

// `path` must outlive the listing. The caller takes over its `text`.
MUST_CHECK struct error *listing_open(struct listing *listing, const char *path);

// As listing_open(), for a part of an open file. A part that cannot be read is empty.
struct listing listing_of_part(int fd, const char *path, uint64_t offset, size_t size);

// The next line that is not blank, trimmed, or NULL. Lines may end in LF, CRLF or CR.
char *listing_next(struct listing *listing);

// Counts the last line as one that could not be understood.
void listing_reject(struct listing *listing);

// Says how many lines were rejected, if any were. `form` describes a good line.
MUST_CHECK struct error *listing_rejections(const struct listing *listing, const char *form);

static inline bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static inline char *skip_blanks(char *text)
{
    while (is_blank(*text))
        text++;
    return text;
}

// Steps over a hexadecimal number, which may start with "0x", and the blanks that must follow it.
MUST_CHECK bool take_hex(char **text, uint64_t *value);
