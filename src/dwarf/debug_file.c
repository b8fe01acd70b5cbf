#include "dwarf/debug_file.h"

#include "base/file.h"
#include "base/parse.h"

#include <endian.h>
#include <fcntl.h>
#include <gelf.h>

DEFINE_AUTO(Elf *, elf_end)

static const char *const section_names[SECTION_COUNT] = {
    [DEBUG_INFO] = ".debug_info",
    [DEBUG_STR] = ".debug_str",
    [DEBUG_ABBREV] = ".debug_abbrev",
    [DEBUG_RNGLISTS] = ".debug_rnglists",
    [DEBUG_RANGES] = ".debug_ranges",
    [DEBUG_ADDR] = ".debug_addr",
    [DEBUG_STR_OFFSETS] = ".debug_str_offsets",
    [DEBUG_LINE_STR] = ".debug_line_str",
    [DEBUG_LINE] = ".debug_line",
    [DEBUG_CU_INDEX] = ".debug_cu_index",
    [DEBUG_ALT_LINK] = ".gnu_debugaltlink",
};

const char *section_name(enum section_id id)
{
    return section_names[id];
}

// SECTION_COUNT for a section that is of no use here.
static enum section_id identify_section(const char *name, enum debug_file_kind kind)
{
    const char *stem = after_prefix(name, ".z") ?: after_prefix(name, ".");
    for (enum section_id id = 0; stem && id < SECTION_COUNT; id++) {
        const char *suffix = after_prefix(stem, section_names[id] + 1);
        if (suffix &&
            equals(suffix, kind == DEBUG_FILE_SPLIT && id != DEBUG_CU_INDEX ? ".dwo" : ""))
            return id;
    }
    return SECTION_COUNT;
}

static struct section_place place_of(const GElf_Shdr *header, const char *name)
{
    struct section_place place = {header->sh_offset, header->sh_size, SECTION_PLAIN};
    if (header->sh_flags & SHF_COMPRESSED)
        place.packing = SECTION_COMPRESSED;
    else if (after_prefix(name, ".z"))
        place.packing = SECTION_ZDEBUG;
    return place;
}

static void add_section(struct debug_file *file, enum debug_file_kind kind, const GElf_Shdr *header,
                        const char *name)
{
    if (header->sh_flags & SHF_EXECINSTR)
        vec_push(&file->code, (struct span){header->sh_addr, header->sh_addr + header->sh_size});

    // An object file has a grouped .debug_info for each type unit, beside the one for its code.
    enum section_id id = identify_section(name, kind);
    if (id != SECTION_COUNT && header->sh_type != SHT_NOBITS && !(header->sh_flags & SHF_GROUP))
        file->sections[id].place = place_of(header, name);
}

static struct error *read_headers(struct debug_file *file, enum debug_file_kind kind)
{
    struct section_source *source = &file->source;
    elf_version(EV_CURRENT);
    AUTO(elf_endp) Elf *elf = elf_begin(source->fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    size_t names;
    if (!elf || !gelf_getehdr(elf, &header) || elf_getshdrstrndx(elf, &names) != 0)
        return error_create("%s is not an ELF file, or its headers are damaged", source->path);
    source->address_size = header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
    source->swap = (header.e_ident[EI_DATA] == ELFDATA2MSB) != (BYTE_ORDER == BIG_ENDIAN);

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr section_header;
        if (gelf_getshdr(section, &section_header))
            add_section(file, kind, &section_header,
                        elf_strptr(elf, names, section_header.sh_name) ?: "");
    }
    span_map_finish(&file->code);
    if (header.e_type == ET_REL && kind == DEBUG_FILE_WHOLE && file->code.count)
        return error_create("%s is a relocatable object, whose DWARF singe does not relocate",
                            source->path);
    return NULL;
}

struct error *debug_file_open(int fd, const char *path, enum debug_file_kind kind,
                              struct notices *notices, struct debug_file **file)
{
    AUTO(debug_file_closep) struct debug_file *opened = NEW(struct debug_file);
    opened->notices = notices;
    opened->source.path = xstrdup(path);
    opened->source.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    if (opened->source.fd < 0 || fstat(fd, &status) != 0)
        return error_from_errno("cannot read %s", path);
    opened->source.size = (uint64_t)status.st_size;
    TRY(read_headers(opened, kind));
    *file = TAKE(opened);
    return NULL;
}

void debug_file_close(struct debug_file *file)
{
    if (!file)
        return;
    array_each(section, file->sections)
        free(section->data.bytes);
    vec_deinit(&file->code);
    file_close(&file->source.fd);
    free(file->source.path);
    free(file);
}

static void load_section(struct debug_file *file, enum section_id id)
{
    struct debug_section *section = &file->sections[id];
    AUTO(error_destroyp)
    struct error *error = section_read(&file->source, &section->place, &section->data);
    if (error)
        notices_add(file->notices, "cannot read %s of %s: %s", section_names[id], file->source.path,
                    error->message);
}

struct cursor debug_file_section(struct debug_file *file, enum section_id id)
{
    struct debug_section *section = &file->sections[id];
    if (debug_file_has(file, id) && once_begin(&section->loaded)) {
        load_section(file, id);
        once_end(&section->loaded);
    }
    return cursor_over(section->data.bytes, section->data.size, file->source.swap);
}

const char *debug_file_string(struct debug_file *file, enum section_id id, uint64_t offset)
{
    struct cursor strings = debug_file_section(file, id);
    return offset < strings.left ? (const char *)strings.next + offset : NULL;
}

void debug_file_note_damage(const struct debug_file *file, enum section_id id)
{
    notices_add(
        file->notices,
        "%s of %s is damaged, so some source information is missing; rebuild or reinstall it",
        section_names[id], file->source.path);
}
