// Finds a lock among the fields of a variable whose type DWARF describes.
#pragma once

#include "base/buffer.h"
#include "dwarf/type.h"

// Says whether a type is that of a lock.
typedef bool lock_type_test(const struct type *type);

// Looks in `type` for the outermost lock that starts at `offset`, through whichever member of a
// union has one. If there is one, appends its path, as in ".shards[3].lock".
bool lock_path_add(const struct type *type, uint64_t offset, lock_type_test *is_lock,
                   struct buffer *path);
