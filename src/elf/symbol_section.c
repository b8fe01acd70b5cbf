#include "elf/symbol_section.h"

static size_t entry_size(const struct elf_file *file)
{
    return file->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

struct symbol_section symbol_section_read(const struct elf_file *file, uint32_t type)
{
    struct symbol_section result = {.file = file};
    const struct elf_section *section = elf_section_of_type(file, type);
    if (section && section->link < file->sections.count) {
        result.count = elf_section_read(file, section, &result.entries).left / entry_size(file);
        elf_section_read(file, &file->sections.items[section->link], &result.names);
        buffer_string(&result.names);
    }
    return result;
}

struct symbol_entry symbol_section_get(const struct symbol_section *section, size_t index)
{
    const struct elf_file *file = section->file;
    struct symbol_entry entry = {.name = ""};
    if (index >= section->count)
        return entry;
    struct cursor cursor = cursor_over(section->entries.items + index * entry_size(file),
                                       entry_size(file), file->swap);
    uint32_t name = cursor_u32(&cursor);
    if (!file->is_64_bit) {
        entry.value = cursor_u32(&cursor);
        entry.size = cursor_u32(&cursor);
    }
    uint8_t info = cursor_u8(&cursor);
    entry.type = ELF64_ST_TYPE(info);
    entry.binding = ELF64_ST_BIND(info);
    entry.visibility = ELF64_ST_VISIBILITY(cursor_u8(&cursor));
    entry.section = cursor_u16(&cursor);
    if (file->is_64_bit) {
        entry.value = cursor_u64(&cursor);
        entry.size = cursor_u64(&cursor);
    }
    if (name < section->names.count)
        entry.name = section->names.items + name;
    return entry;
}

void symbol_section_deinit(struct symbol_section *section)
{
    vec_deinit(&section->entries);
    vec_deinit(&section->names);
}
