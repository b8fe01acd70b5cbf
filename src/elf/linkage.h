// Names for what the linker generates and leaves unnamed: GOT slots, and the PLT stubs that jump
// through them.
#pragma once

#include "elf/claims.h"
#include "elf/symbol_section.h"

// Adds "f@got" for each slot and "f@plt" for each stub of the file that `imports`, its .dynsym,
// comes from. `resolvers` holds the file's indirect functions. The names are put in `names`.
void linkage_claim(const struct symbol_section *imports, const struct symbol_table *resolvers,
                   struct arena *names, claim_vec *claims);
