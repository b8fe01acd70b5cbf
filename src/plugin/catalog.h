// The plugins in the current folder and in the installed one, for --list-dlfilters.
#pragma once

#include "base/arena.h"
#include "base/notices.h"

struct plugin_entry {
    const char *name;
    const char *summary; // These are empty if the plugin gives none.
    const char *details;
};

typedef VEC(struct plugin_entry) plugin_entry_vec;

// By folder, then by name. The strings are kept in `arena`. A plugin that cannot be loaded gets a
// notice.
plugin_entry_vec plugin_catalog(struct arena *arena, struct notices *notices);
