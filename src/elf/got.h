// How a binary reaches data through the loader: what each slot of its GOT will hold, where its
// thread-local block lies, and which variables it offers to other binaries.
#pragma once

#include "base/string_pool.h"
#include "elf/symbol_section.h"

enum got_content {
    GOT_ADDRESS,
    GOT_THREAD_OFFSET,
    GOT_THREAD_INDEX, // The first of two words, for __tls_get_addr() or a TLS descriptor.
    GOT_OTHER,
};

struct got_slot {
    uint64_t address;
    enum got_content content;
    bool has_symbol;
    const char *import; // The symbol, if it may be a variable that another binary defines.
    uint64_t target;    // An address, or an offset into the thread-local block or into `import`.
};

// A zeroed one is empty.
struct got {
    VEC(struct got_slot) slots; // By ascending address.
    struct arena names;
    bool has_thread_block;       // Only an executable's has a fixed place.
    int64_t thread_block_offset; // From the thread pointer.
};

void got_read(const struct elf_file *file, struct got *got);
void got_deinit(struct got *got);

// The slot that starts at `address`, or NULL.
const struct got_slot *got_find(const struct got *got, uint64_t address);

// The variables that .dynsym defines. A zeroed one is empty.
struct exports {
    struct string_pool names;
    VEC(struct symbol_entry) symbols; // By the id of the name.
};

void exports_read(const struct elf_file *file, struct exports *exports);
void exports_deinit(struct exports *exports);
