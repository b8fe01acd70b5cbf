// ELF files that are compressed whole, as MiniDebugInfo and most installed kernel modules are.
#pragma once

#include "elf/file.h"

// Opens the file that `packed` holds in xz, zstd or gzip form. `path` is for messages.
MUST_CHECK struct error *elf_file_unpack(const struct buffer *packed, const char *path,
                                         struct elf_file **file);

// As elf_file_open(), for a file that may be compressed.
MUST_CHECK struct error *elf_file_open_packed(const char *path, struct elf_file **file);
