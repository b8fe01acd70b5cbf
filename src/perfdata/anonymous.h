// The names that the kernel gives to mappings of memory that no file on disk stands behind.
#pragma once

#include "base/parse.h"

static inline bool path_is_anonymous(const char *path)
{
    static const char *const prefixes[] = {
        "//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "[anon", "[heap]", "[stack",
    };
    array_each(prefix, prefixes)
        if (after_prefix(path, *prefix))
            return true;
    return !*path;
}
