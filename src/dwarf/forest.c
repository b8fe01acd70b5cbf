#include "dwarf/forest.h"

#include "base/file.h"
#include "base/parallel.h"

#include <dwarf.h>

// Which section a span of memory is. The values from PART_SPLIT on are for the units, by id.
enum part {
    PART_INFO,
    PART_TYPES,
    PART_ALT,
    PART_SPLIT
};

struct split_part {
    struct split_unit unit;
    struct error *error;
    bool is_open;
};

struct forest {
    struct debug_elf *file;
    struct readers *readers;
    struct units *units;
    struct split_files *split_files;

    struct split_part *splits; // By unit.
    size_t unit_count;
    struct span_map parts;
    VEC(entry_id) roots;
};

// Keeps the sections and lets go of the descriptor: a program may have thousands of .dwo files.
static void open_split(void *context, size_t id, unsigned worker)
{
    (void)worker;
    const struct forest *forest = context;
    const struct unit *unit = units_get(forest->units, (uint32_t)id);
    struct split_part *split = &forest->splits[id];
    if (!unit->dwo_name)
        return;
    AUTO(reader_returnp) struct reader *reader = readers_borrow(forest->readers);
    Dwarf_Die skeleton;
    if (!dwarf_offdie(reader->tree.dwarf, unit->entry, &skeleton))
        return;
    split->error = split_unit_open(forest->split_files, unit, &skeleton, &split->unit);
    split->is_open = !split->error;
    tree_close(&split->unit.tree);
    split->unit.tree = (struct tree){0};
    if (split->unit.dwo)
        file_close(&split->unit.dwo->elf->fd);
}

static void add_part(struct forest *forest, struct cursor bytes, uint64_t part)
{
    if (bytes.left)
        vec_push(&forest->parts,
                 (struct span){(uintptr_t)bytes.next, (uintptr_t)bytes.next + bytes.left, part});
}

static void add_roots(struct forest *forest, Dwarf *dwarf)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    uint8_t type;
    while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, &type, &root, NULL) == 0) {
        if (type != DW_UT_skeleton && root.addr)
            vec_push(&forest->roots, entry_id_of(&root));
    }
}

static void add_whole_files(struct forest *forest)
{
    AUTO(reader_returnp) struct reader *reader = readers_borrow(forest->readers);
    add_part(forest, debug_elf_section(forest->file, DEBUG_INFO), PART_INFO);
    add_part(forest, debug_elf_section(forest->file, DEBUG_TYPES), PART_TYPES);
    add_roots(forest, reader->tree.dwarf);
    struct debug_elf *alt = readers_alt_file(forest->readers);
    if (alt)
        add_part(forest, debug_elf_section(alt, DEBUG_INFO), PART_ALT);
    add_roots(forest, reader->alt.dwarf);
}

static void add_splits(struct forest *forest, unsigned jobs)
{
    forest->unit_count = units_count(forest->units);
    forest->splits = NEW_ARRAY(struct split_part, forest->unit_count);
    parallel_for(jobs, forest->unit_count, open_split, forest);
    bool noted = false;
    for (size_t id = 0; id < forest->unit_count; id++) {
        struct split_part *split = &forest->splits[id];
        if (split->is_open) {
            add_part(forest, split->unit.sections.by_id[DEBUG_INFO], PART_SPLIT + id);
            vec_push(&forest->roots, entry_id_of(&split->unit.root.entry));
        } else if (split->error && !noted) {
            notices_add(forest->file->notices,
                        "types of %s are missing: %s; put its .dwo files or its .dwp beside it",
                        forest->file->elf->path, split->error->message);
        }
        noted |= !succeeded(TAKE(split->error));
    }
}

// Inflating .debug_info takes one thread and most of the time, so the lists go on beside it.
static void load_sections(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct forest *forest = context;
    if (index == 0) {
        readers_prepare(forest->readers);
    } else {
        debug_elf_section(forest->file, DEBUG_LOCLISTS);
        debug_elf_section(forest->file, DEBUG_LOC);
    }
}

struct forest *forest_create(struct debug_elf *file, struct readers *readers, struct units *units,
                             struct split_files *split_files, unsigned jobs)
{
    struct forest *forest = NEW(struct forest);
    *forest = (struct forest){file, readers, units, split_files};
    parallel_for(jobs, 2, load_sections, forest);
    add_whole_files(forest);
    add_splits(forest, jobs);
    span_map_finish(&forest->parts);
    return forest;
}

void forest_destroy(struct forest *forest)
{
    for (size_t id = 0; id < forest->unit_count; id++)
        split_unit_close(&forest->splits[id].unit);
    free(forest->splits);
    vec_deinit(&forest->parts);
    vec_deinit(&forest->roots);
    free(forest);
}

struct debug_elf *forest_file(const struct forest *forest)
{
    return forest->file;
}

size_t forest_root_count(const struct forest *forest)
{
    return forest->roots.count;
}

entry_id forest_root(const struct forest *forest, size_t index)
{
    return forest->roots.items[index];
}

struct forest_reader forest_reader_open(struct forest *forest)
{
    return (struct forest_reader){forest, readers_borrow(forest->readers),
                                  NEW_ARRAY(struct tree, forest->unit_count)};
}

void forest_reader_close(struct forest_reader *reader)
{
    for (size_t id = 0; id < reader->forest->unit_count; id++)
        tree_close(&reader->splits[id]);
    free(reader->splits);
    reader_return(reader->whole);
}

static Dwarf *split_handle(struct forest_reader *reader, size_t id)
{
    const struct forest *forest = reader->forest;
    struct tree *tree = &reader->splits[id];
    if (!tree->elf)
        *tree = tree_open(forest->file, DEBUG_ELF_SPLIT, &forest->splits[id].unit.sections);
    return tree->dwarf;
}

bool forest_find(struct forest_reader *reader, entry_id id, Dwarf_Die *entry)
{
    const struct span *part = span_map_find(&reader->forest->parts, id);
    if (!part)
        return false;
    uint64_t offset = id - part->start;
    switch (part->value) {
    case PART_INFO:
        return dwarf_offdie(reader->whole->tree.dwarf, offset, entry);
    case PART_TYPES:
        return dwarf_offdie_types(reader->whole->tree.dwarf, offset, entry);
    case PART_ALT:
        return dwarf_offdie(reader->whole->alt.dwarf, offset, entry);
    default:
        return dwarf_offdie(split_handle(reader, part->value - PART_SPLIT), offset, entry);
    }
}

static void describe_split(const struct forest *forest, uint32_t id, enum section_id lists,
                           struct unit_context *unit)
{
    const struct split_unit *split = &forest->splits[id].unit;
    unit->is_split = true;
    unit->base_address = unit->bias = split->root.bias;
    unit->address_table = units_address_table(forest->units, units_get(forest->units, id));
    unit->location_lists = split->sections.by_id[lists];
    unit->list_offsets = unit->offset_size == sizeof(uint32_t) ? 12 : 20; // Past the header.
}

struct unit_context forest_unit_context(const struct forest *forest, Dwarf_Die *entry)
{
    struct unit_context unit = {.file = forest->file};
    Dwarf_Die root;
    if (!dwarf_cu_die(entry->cu, &root, &unit.version, NULL, &unit.address_size, &unit.offset_size,
                      NULL, NULL))
        return unit;
    enum section_id lists = unit.version >= 5 ? DEBUG_LOCLISTS : DEBUG_LOC;
    const struct span *part = span_map_find(&forest->parts, entry_id_of(entry));
    if (part && part->value >= PART_SPLIT) {
        describe_split(forest, (uint32_t)(part->value - PART_SPLIT), lists, &unit);
        return unit;
    }
    if (dwarf_lowpc(&root, &unit.base_address) != 0)
        unit.base_address = 0;
    unit.address_table = debug_elf_section(forest->file, DEBUG_ADDR);
    cursor_bytes(&unit.address_table, entry_number(&root, DW_AT_addr_base, 0));
    unit.location_lists = debug_elf_section(forest->file, lists);
    unit.list_offsets = entry_offset(&root, DW_AT_loclists_base);
    return unit;
}

bool range_iterator_next(struct range_iterator *iterator, const struct unit_context *unit,
                         uint64_t *budget)
{
    uint64_t mask = unit->address_size == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX;
    while (*budget) {
        Dwarf_Addr start, end;
        iterator->position =
            dwarf_ranges(iterator->entry, iterator->position, &iterator->base, &start, &end);
        if (iterator->position <= 0)
            break;
        --*budget;
        iterator->start = (start + unit->bias) & mask;
        iterator->end = (end + unit->bias) & mask;
        if (iterator->start < iterator->end && debug_elf_is_code(unit->file, iterator->start))
            return true;
    }
    return false;
}
