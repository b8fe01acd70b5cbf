// Names for what the linker generates and leaves unnamed: GOT slots, and the PLT stubs that jump
// through them.
#pragma once

#include "elf/claims.h"
#include "elf/symbol_section.h"

// These add "f@plt" for each stub, or "f@got" for each slot, of the file whose .dynsym is
// `imports`. `resolvers` holds the file's indirect functions. The names are put in `names`.
void linkage_claim_stubs(struct symbol_section *imports, const struct symbol_table *resolvers,
                         struct arena *names, claim_vec *claims);
void linkage_claim_slots(struct symbol_section *imports, const struct symbol_table *resolvers,
                         struct arena *names, claim_vec *claims);
