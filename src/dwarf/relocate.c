#include "dwarf/relocate.h"

// Each of these stores a symbol's value plus an addend, or nothing.
static const struct relocation_type {
    uint16_t machine;
    uint32_t type;
    uint8_t width;
} relocation_types[] = {
    {EM_X86_64, R_X86_64_32, 4},       {EM_X86_64, R_X86_64_64, 8},
    {EM_X86_64, R_X86_64_DTPOFF32, 4}, {EM_X86_64, R_X86_64_DTPOFF64, 8},
    {EM_X86_64, R_X86_64_NONE, 0},     {EM_AARCH64, R_AARCH64_ABS32, 4},
    {EM_AARCH64, R_AARCH64_ABS64, 8},  {EM_AARCH64, R_AARCH64_NONE, 0},
};

static const struct relocation_type *find_type(uint16_t machine, uint32_t type)
{
    array_each(row, relocation_types)
        if (row->machine == machine && row->type == type)
            return row;
    return NULL;
}

static bool read_symbol_value(const struct elf_file *elf, struct cursor symbols, uint64_t index,
                              uint64_t *value)
{
    cursor_array(&symbols, index, sizeof(Elf64_Sym));
    cursor_bytes(&symbols, offsetof(Elf64_Sym, st_shndx));
    uint16_t section = cursor_u16(&symbols);
    *value = cursor_u64(&symbols);
    if (section < SHN_LORESERVE && section < elf->sections.count)
        *value += elf->sections.items[section].address;
    return !symbols.failed && section != SHN_XINDEX;
}

static const struct elf_section *find_relocations(const struct elf_file *elf,
                                                  const struct elf_section *target)
{
    vec_each(section, &elf->sections) {
        if ((section->type == SHT_RELA || section->type == SHT_REL) &&
            section->info == (size_t)(target - elf->sections.items))
            return section;
    }
    return NULL;
}

struct error *relocate_section(const struct elf_file *elf, const struct elf_section *section,
                               uint8_t *bytes, size_t size)
{
    const struct elf_section *list = find_relocations(elf, section);
    if (!list)
        return NULL;
    if (!elf->is_64_bit || list->type != SHT_RELA)
        return error_create("only the relocatable files of x86-64 and arm64 are supported");

    AUTO_BUFFER struct buffer symbol_bytes = {0};
    AUTO_BUFFER struct buffer list_bytes = {0};
    struct cursor symbols =
        elf_section_read(elf, elf_section_of_type(elf, SHT_SYMTAB), &symbol_bytes);
    TRY(elf_file_read(elf, list->offset, list->size, &list_bytes));
    for (struct cursor entries = cursor_over(list_bytes.items, list_bytes.count, elf->swap);
         entries.left;) {
        uint64_t offset = cursor_u64(&entries);
        uint64_t info = cursor_u64(&entries);
        uint64_t addend = cursor_u64(&entries);
        const struct relocation_type *type = find_type(elf->machine, (uint32_t)ELF64_R_TYPE(info));
        if (!type)
            return error_create("relocation type %u of ELF machine %u is not supported",
                                (uint32_t)ELF64_R_TYPE(info), elf->machine);
        uint64_t value;
        if (entries.failed || offset > size || type->width > size - offset ||
            !read_symbol_value(elf, symbols, ELF64_R_SYM(info), &value))
            return error_create("its relocations are damaged");
        store_unsigned(bytes + offset, type->width, value + addend, elf->swap);
    }
    return NULL;
}
