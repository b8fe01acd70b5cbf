// What the programs that describe a file's DWARF for the end-to-end tests have in common.
#pragma once

#include "base/file.h"
#include "dwarf/debug_info.h"

#include <stdio.h>

static inline struct error *open_by_name(UNUSED void *context, const char *name,
                                         UNUSED const struct build_id *id, int *fd, char **path)
{
    *path = xstrdup(name);
    return file_open(name, fd, NULL);
}

static inline void print_notice(const char *text)
{
    fprintf(stderr, "%s\n", text);
}
