// Fills in the addresses and offsets that the DWARF of a relocatable file, such as a kernel module,
// leaves to the linker. Its sections lie where elf_file_open() has placed them.
#pragma once

#include "elf/file.h"

// `bytes` are the inflated contents of `section`.
MUST_CHECK struct error *relocate_section(const struct elf_file *elf,
                                          const struct elf_section *section, uint8_t *bytes,
                                          size_t size);
