#include "dwarf/tree.h"

#include <dwarf.h>
#include <endian.h>

struct tree_sections tree_sections_of(struct debug_elf *file, enum debug_elf_kind kind)
{
    struct tree_sections sections = {0};
    enum section_id count = kind == DEBUG_ELF_SPLIT ? UNIT_SECTION_COUNT : TREE_SECTION_COUNT;
    for (enum section_id id = 0; id < count; id++)
        sections.by_id[id] = debug_elf_section(file, id);
    return sections;
}

static Elf_Scn *add_section(Elf *elf, Elf64_Word type, size_t name, const void *bytes, size_t size)
{
    Elf_Scn *section = must_exist(elf_newscn(elf));
    Elf_Data *data = must_exist(elf_newdata(section));
    data->d_buf = (void *)bytes;
    data->d_size = size;
    Elf64_Shdr *header = must_exist(elf64_getshdr(section));
    *header = (Elf64_Shdr){.sh_name = (Elf64_Word)name, .sh_type = type, .sh_size = size};
    return section;
}

static void add_named_section(struct tree *tree, const char *name, const char *suffix,
                              const struct cursor *contents)
{
    add_section(tree->elf, SHT_PROGBITS, tree->names.count, contents->next, contents->left);
    buffer_format(&tree->names, "%s%s%c", name, suffix, '\0');
}

// An ELF object that is being written holds its sections by reference. This one is never written,
// so its descriptor only has to be valid.
struct tree tree_open(const struct debug_elf *file, enum debug_elf_kind kind,
                      const struct tree_sections *sections)
{
    struct tree tree = {.elf = must_exist(elf_begin(file->elf->fd, ELF_C_WRITE, NULL))};
    Elf64_Ehdr *header = must_exist(elf64_newehdr(tree.elf));
    bool big_endian = file->elf->swap != (BYTE_ORDER == BIG_ENDIAN);
    header->e_ident[EI_DATA] = big_endian ? ELFDATA2MSB : ELFDATA2LSB;

    const char *suffix = kind == DEBUG_ELF_SPLIT ? ".dwo" : "";
    buffer_add_char(&tree.names, '\0');
    for (enum section_id id = 0; id < TREE_SECTION_COUNT; id++) {
        if (sections->by_id[id].left)
            add_named_section(&tree, section_name(id), suffix, &sections->by_id[id]);
    }
    // A dwz file may hold only strings, which libdw accepts only beside lines or entries.
    static const uint32_t no_lines;
    struct cursor placeholder = cursor_over(&no_lines, sizeof(no_lines), false);
    if (!sections->by_id[DEBUG_LINE].left)
        add_named_section(&tree, section_name(DEBUG_LINE), suffix, &placeholder);

    Elf_Scn *names = add_section(tree.elf, SHT_STRTAB, 0, tree.names.items, tree.names.count);
    header->e_shstrndx = (Elf64_Half)elf_ndxscn(names);
    tree.dwarf = dwarf_begin_elf(tree.elf, DWARF_C_READ, NULL);
    return tree;
}

void tree_close(struct tree *tree)
{
    dwarf_end(tree->dwarf);
    elf_end(tree->elf);
    vec_deinit(&tree->names);
}

const char *entry_string(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(entry, name, &attribute));
}

uint64_t entry_number(Dwarf_Die *entry, unsigned name, uint64_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &number) == 0 ? number : otherwise;
}

bool entry_follow(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(entry, name, &attribute), &target))
        return false;
    *entry = target;
    return true;
}

bool entry_flag(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    bool flag;
    return dwarf_formflag(dwarf_attr(entry, name, &attribute), &flag) == 0 && flag;
}

// libdw would check the number against the section, so it is passed off as a constant.
uint64_t entry_offset(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    uint8_t offset_size;
    if (!dwarf_attr(entry, name, &attribute) ||
        dwarf_cu_info(entry->cu, NULL, NULL, NULL, NULL, NULL, NULL, &offset_size) != 0)
        return NO_OFFSET;
    attribute.code = DW_AT_const_value;
    if (attribute.form == DW_FORM_loclistx)
        attribute.form = DW_FORM_udata;
    else if (attribute.form == DW_FORM_sec_offset)
        attribute.form = offset_size == sizeof(uint32_t) ? DW_FORM_data4 : DW_FORM_data8;
    Dwarf_Word number;
    return dwarf_formudata(&attribute, &number) == 0 ? number : NO_OFFSET;
}
