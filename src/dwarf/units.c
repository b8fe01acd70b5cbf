#include "dwarf/units.h"

#include <dwarf.h>

struct units {
    struct debug_elf *file;
    struct readers *readers;

    struct once listed;
    VEC(struct unit) all;
    VEC(struct keyed) by_line_table; // The units that name a directory.
    VEC(struct keyed) by_address_table;

    struct once mapped;
    struct span_map code; // A value is a unit's id.
};

struct units *units_create(struct debug_elf *file, struct readers *readers)
{
    struct units *units = NEW(struct units);
    *units = (struct units){file, readers};
    return units;
}

void units_destroy(struct units *units)
{
    vec_deinit(&units->all);
    vec_deinit(&units->by_line_table);
    vec_deinit(&units->by_address_table);
    vec_deinit(&units->code);
    free(units);
}

static void add_unit(struct units *units, Dwarf_Die *root, uint64_t size)
{
    int tag = dwarf_tag(root);
    if (tag != DW_TAG_compile_unit && tag != DW_TAG_skeleton_unit)
        return;
    struct unit unit = {
        .entry = dwarf_dieoffset(root),
        .size = size,
        .line_table = entry_number(root, DW_AT_stmt_list, NO_OFFSET),
        .directory = entry_string(root, DW_AT_comp_dir),
        .dwo_name = entry_string(root, DW_AT_dwo_name) ?: entry_string(root, DW_AT_GNU_dwo_name),
        .address_table =
            entry_number(root, DW_AT_addr_base, entry_number(root, DW_AT_GNU_addr_base, NO_OFFSET)),
    };
    if (unit.address_table != NO_OFFSET)
        vec_push(&units->by_address_table, (struct keyed){unit.address_table, units->all.count});
    if (unit.directory)
        vec_push(&units->by_line_table, (struct keyed){unit.line_table, units->all.count});
    vec_push(&units->all, unit);
}

// False if it had to stop at damage.
static bool add_units(struct units *units, Dwarf *dwarf)
{
    size_t section_size = debug_elf_section(units->file, DEBUG_INFO).left;
    Dwarf_Off next;
    for (Dwarf_Off offset = 0; offset < section_size; offset = next) {
        size_t header_size;
        Dwarf_Die root;
        if (dwarf_nextcu(dwarf, offset, &next, &header_size, NULL, NULL, NULL) != 0 ||
            next <= offset || next > section_size ||
            !dwarf_offdie(dwarf, offset + header_size, &root))
            return false;
        add_unit(units, &root, next - offset);
    }
    return true;
}

static void list_units(struct units *units)
{
    if (!once_begin(&units->listed))
        return;
    AUTO(reader_returnp) struct reader *reader = readers_borrow(units->readers);
    if (!add_units(units, reader->tree.dwarf))
        debug_elf_note_damage(units->file, DEBUG_INFO);
    sort_keyed(units->by_line_table.items, units->by_line_table.count);
    sort_keyed(units->by_address_table.items, units->by_address_table.count);
    once_end(&units->listed);
}

// Each range takes at least a byte, so more than `budget` of them means that units share lists.
static bool map_unit(struct units *units, Dwarf *dwarf, uint32_t id, size_t *budget)
{
    Dwarf_Die root;
    if (!dwarf_offdie(dwarf, units->all.items[id].entry, &root))
        return false;
    Dwarf_Addr base, start, end;
    ptrdiff_t position = 0;
    while (*budget && (position = dwarf_ranges(&root, position, &base, &start, &end)) > 0) {
        --*budget;
        if (debug_elf_is_code(units->file, start))
            vec_push(&units->code, (struct span){start, end, id});
    }
    return position == 0;
}

static void map_units(struct units *units)
{
    list_units(units);
    AUTO(reader_returnp) struct reader *reader = readers_borrow(units->readers);
    size_t budget = units->all.count + 1 + debug_elf_section(units->file, DEBUG_RANGES).left +
                    debug_elf_section(units->file, DEBUG_RNGLISTS).left;
    for (uint32_t id = 0; id < units->all.count; id++) {
        if (!map_unit(units, reader->tree.dwarf, id, &budget))
            debug_elf_note_damage(units->file, DEBUG_INFO);
    }
    span_map_finish(&units->code);
}

uint32_t units_find(struct units *units, uint64_t address)
{
    if (once_begin(&units->mapped)) {
        map_units(units);
        once_end(&units->mapped);
    }
    const struct span *span = span_map_find(&units->code, address);
    return span ? (uint32_t)span->value : NO_ID;
}

size_t units_count(struct units *units)
{
    list_units(units);
    return units->all.count;
}

const struct unit *units_get(const struct units *units, uint32_t id)
{
    return &units->all.items[id];
}

// Before DWARF 5 a table has no header, and ends where the next one starts.
struct cursor units_address_table(const struct units *units, const struct unit *unit)
{
    const struct keyed *tables = units->by_address_table.items;
    size_t next = count_up_to(tables, units->by_address_table.count, key, unit->address_table);
    struct cursor section = debug_elf_section(units->file, DEBUG_ADDR);
    cursor_bytes(&section, unit->address_table);
    if (next == units->by_address_table.count)
        return section;
    return cursor_slice(&section, tables[next].key - unit->address_table);
}

const char *units_compilation_directory(struct units *units, uint64_t line_table)
{
    list_units(units);
    const struct keyed *entries = units->by_line_table.items;
    size_t before = count_up_to(entries, units->by_line_table.count, key, line_table);
    if (!before || entries[before - 1].key != line_table)
        return NULL;
    return units->all.items[entries[before - 1].value].directory;
}
