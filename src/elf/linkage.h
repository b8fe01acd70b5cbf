// Names for what the linker generates and leaves unnamed: GOT slots, and the PLT stubs that jump
// through them.
#pragma once

#include "elf/symbol_section.h"
#include "elf/symbol_table.h"

// These append to `table` "f@plt" for each stub, or "f@got" for each slot, of the file whose
// .dynsym is `imports`. `indirect` holds the file's own indirect functions.
void linkage_add_stubs(struct symbol_section *imports, const struct symbol_table *indirect,
                       struct symbol_table *table);
void linkage_add_slots(struct symbol_section *imports, const struct symbol_table *indirect,
                       struct symbol_table *table);
