#include "elf/got.h"

#include "base/sort.h"

// Relocation types.
static const struct got_abi {
    uint16_t machine;
    uint32_t global_data, relative, thread_offset, module, descriptor;
} abis[] = {
    {EM_X86_64, R_X86_64_GLOB_DAT, R_X86_64_RELATIVE, R_X86_64_TPOFF64, R_X86_64_DTPMOD64,
     R_X86_64_TLSDESC},
    {EM_AARCH64, R_AARCH64_GLOB_DAT, R_AARCH64_RELATIVE, R_AARCH64_TLS_TPREL, R_AARCH64_TLS_DTPMOD,
     R_AARCH64_TLSDESC},
};

#define IMPORT_NAME_LIMIT (4 * KIB)

// A slot that no relocation names holds what the linker wrote.
static void add_slots(const struct elf_file *file, const char *name, struct got *got)
{
    const struct elf_section *section = elf_section_named(file, name);
    AUTO_BUFFER struct buffer bytes = {0};
    struct cursor words = elf_section_read(file, section, &bytes);
    for (uint64_t offset = 0; words.left >= sizeof(uint64_t); offset += sizeof(uint64_t))
        vec_push(&got->slots, (struct got_slot){.address = section->address + offset,
                                                .target = cursor_u64(&words)});
}

static enum got_content content_of(const struct got_abi *abi, uint64_t type)
{
    if (type == abi->global_data || type == abi->relative)
        return GOT_ADDRESS;
    if (type == abi->thread_offset)
        return GOT_THREAD_OFFSET;
    return type == abi->module || type == abi->descriptor ? GOT_THREAD_INDEX : GOT_OTHER;
}

static void bind_slot(struct got *got, struct got_slot *slot, struct symbol_entry symbol)
{
    slot->has_symbol = true;
    if (symbol.section != SHN_UNDEF)
        slot->target += symbol.value;
    else if (symbol.type == STT_FUNC)
        slot->content = GOT_OTHER;
    else
        slot->import =
            arena_copy(&got->names, symbol.name, strnlen(symbol.name, IMPORT_NAME_LIMIT));
}

static void relocate_slots(const struct got_abi *abi, struct symbol_section *symbols,
                           const char *name, struct got *got)
{
    AUTO_BUFFER struct buffer bytes = {0};
    struct cursor list =
        elf_section_read(symbols->file, elf_section_named(symbols->file, name), &bytes);
    while (list.left >= sizeof(Elf64_Rela)) {
        struct got_slot *slot = (struct got_slot *)got_find(got, cursor_u64(&list));
        uint64_t info = cursor_u64(&list);
        uint64_t addend = cursor_u64(&list);
        if (!slot || slot->has_symbol)
            continue;
        slot->content = content_of(abi, ELF64_R_TYPE(info));
        slot->target = addend;
        if (ELF64_R_SYM(info) && slot->content != GOT_OTHER)
            bind_slot(got, slot, symbol_section_get(symbols, ELF64_R_SYM(info)));
        else if (ELF64_R_TYPE(info) == abi->module && slot != vec_last(&got->slots))
            slot->target = slot[1].target;
    }
}

// A shared library can have an interpreter too, as glibc does, so the loader's own flag decides.
static bool is_executable(const struct elf_file *file)
{
    AUTO_BUFFER struct buffer bytes = {0};
    struct cursor tags = elf_section_read(file, elf_section_of_type(file, SHT_DYNAMIC), &bytes);
    while (tags.left >= sizeof(Elf64_Dyn)) {
        uint64_t tag = cursor_u64(&tags);
        uint64_t value = cursor_u64(&tags);
        if (tag == DT_DEBUG || (tag == DT_FLAGS_1 && value & DF_1_PIE))
            return true;
    }
    return file->type == ET_EXEC;
}

// On x86 the block ends at the thread pointer; on arm64 it follows two words that start there.
static void place_thread_block(const struct elf_file *file, struct got *got)
{
    vec_each(segment, &file->segments) {
        if (segment->type != PT_TLS)
            continue;
        uint64_t alignment = segment->alignment ?: 1;
        uint64_t end = align_up(segment->address + segment->memory_size, alignment);
        got->has_thread_block = is_executable(file);
        got->thread_block_offset =
            (int64_t)(file->machine == EM_X86_64 ? segment->address - end
                                                 : align_up(2 * sizeof(uint64_t), alignment));
        return;
    }
}

void got_read(const struct elf_file *file, struct got *got)
{
    array_each(abi, abis) {
        if (abi->machine != file->machine || !file->is_64_bit || file->type == ET_REL)
            continue;
        add_slots(file, ".got", got);
        add_slots(file, ".got.plt", got);
        sort_by(got->slots.items, got->slots.count, address);
        AUTO_SYMBOL_SECTION struct symbol_section symbols = symbol_section_read(file, SHT_DYNSYM);
        relocate_slots(abi, &symbols, ".rela.dyn", got);
        relocate_slots(abi, &symbols, ".rela.plt", got);
        place_thread_block(file, got);
    }
}

void got_deinit(struct got *got)
{
    vec_deinit(&got->slots);
    arena_deinit(&got->names);
}

const struct got_slot *got_find(const struct got *got, uint64_t address)
{
    size_t rank = count_up_to(got->slots.items, got->slots.count, address, address);
    return rank && got->slots.items[rank - 1].address == address ? &got->slots.items[rank - 1]
                                                                 : NULL;
}

void exports_read(const struct elf_file *file, struct exports *exports)
{
    AUTO_SYMBOL_SECTION struct symbol_section symbols = symbol_section_read(file, SHT_DYNSYM);
    for (size_t i = 0; i < symbols.count; i++) {
        struct symbol_entry symbol = symbol_section_get(&symbols, i);
        if (symbol.section == SHN_UNDEF || (symbol.type != STT_OBJECT && symbol.type != STT_TLS))
            continue;
        uint32_t id = string_pool_intern_bytes(&exports->names, symbol.name,
                                               strnlen(symbol.name, IMPORT_NAME_LIMIT));
        symbol.name = string_pool_get(&exports->names, id);
        if (id == exports->symbols.count)
            vec_push(&exports->symbols, symbol);
    }
}

void exports_deinit(struct exports *exports)
{
    string_pool_deinit(&exports->names);
    vec_deinit(&exports->symbols);
}
