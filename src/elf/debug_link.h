// The .gnu_debuglink section, in which a stripped binary names its debug file and gives its CRC.
#pragma once

#include "elf/file.h"

// The name, which the caller frees, or NULL if there is no link.
char *elf_debug_link(const struct elf_file *binary, uint32_t *crc);

// Reads the whole of a file on disk.
bool elf_has_crc(const struct elf_file *file, uint32_t crc);
