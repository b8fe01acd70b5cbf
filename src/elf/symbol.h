// A named range of link-time addresses.
#pragma once

#include <stdint.h>

struct symbol {
    uint64_t start;
    uint64_t end;
    const char *name; // As in the file: mangled.
};
