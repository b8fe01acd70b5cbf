#include "dwarf/location.h"

#include <dwarf.h>

// Compilers write far shorter ones. Entries that share a list could repeat a long one without end.
#define EXPRESSION_SIZE_LIMIT 512

static uint64_t read_address(struct cursor *from, const struct unit_context *unit)
{
    return cursor_unsigned(from, unit->address_size);
}

static uint64_t read_indexed_address(struct cursor *from, const struct unit_context *unit)
{
    struct cursor table = unit->address_table;
    cursor_array(&table, cursor_uleb128(from), unit->address_size);
    uint64_t address = read_address(&table, unit);
    if (table.failed)
        cursor_fail(from);
    return address;
}

// Reads the operands of an operation that pushes a constant. False for any other.
static bool read_constant(uint8_t operation, struct cursor *from, const struct unit_context *unit,
                          uint64_t *value)
{
    switch (operation) {
    case DW_OP_lit0 ... DW_OP_lit31:
        *value = operation - (unsigned)DW_OP_lit0;
        return true;
    case DW_OP_const1u ... DW_OP_const8s: {
        unsigned form = operation - (unsigned)DW_OP_const1u;
        unsigned size = 1u << form / 2;
        uint64_t sign = form % 2 ? UINT64_C(1) << (8 * size - 1) : 0;
        *value = (cursor_unsigned(from, size) ^ sign) - sign;
        return true;
    }
    case DW_OP_constu:
    case DW_OP_consts:
        *value = cursor_leb128(from, operation == DW_OP_consts);
        return true;
    case DW_OP_addr:
        *value = read_address(from, unit);
        return true;
    case DW_OP_addrx:
    case DW_OP_constx:
    case DW_OP_GNU_addr_index:
    case DW_OP_GNU_const_index:
        *value = read_indexed_address(from, unit);
        return true;
    default:
        return false;
    }
}

// Reads the operands of an operation that names or pushes a register. False for any other.
static bool read_base(uint8_t operation, struct cursor *from, struct piece *piece)
{
    switch (operation) {
    case DW_OP_reg0 ... DW_OP_reg31:
        piece->register_number = operation - (unsigned)DW_OP_reg0;
        piece->loads = 0;
        return true;
    case DW_OP_regx:
        piece->register_number = cursor_uleb128(from);
        piece->loads = 0;
        return true;
    case DW_OP_breg0 ... DW_OP_breg31:
        piece->register_number = operation - (unsigned)DW_OP_breg0;
        break;
    case DW_OP_bregx:
        piece->register_number = cursor_uleb128(from);
        break;
    case DW_OP_fbreg:
        piece->base = PIECE_FRAME_BASE;
        break;
    case DW_OP_call_frame_cfa:
        piece->base = PIECE_CFA;
        return true;
    default:
        return false;
    }
    piece->offset = cursor_leb128(from, true);
    return true;
}

// Steps over an operation that is of no use here, so as to reach the pieces after it.
static void skip_operands(uint8_t operation, struct cursor *from, const struct unit_context *unit)
{
    switch (operation) {
    case DW_OP_dup ... DW_OP_over:
    case DW_OP_swap ... DW_OP_xor:
    case DW_OP_eq ... DW_OP_ne:
    case DW_OP_GNU_uninit:
        break;
    case DW_OP_pick:
    case DW_OP_deref_size:
        cursor_u8(from);
        break;
    case DW_OP_convert:
    case DW_OP_GNU_convert:
        cursor_uleb128(from);
        break;
    case DW_OP_implicit_value:
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
        cursor_bytes(from, cursor_uleb128(from));
        break;
    case DW_OP_implicit_pointer:
    case DW_OP_GNU_implicit_pointer:
        cursor_bytes(from, unit->offset_size);
        cursor_sleb128(from);
        break;
    case DW_OP_GNU_parameter_ref:
        cursor_u32(from);
        break;
    default:
        cursor_fail(from);
    }
}

static bool is_next(struct cursor *from, uint8_t operation)
{
    return from->left && *from->next == operation && cursor_u8(from);
}

// Applies one operation to `piece`. False if that gives it a shape which it cannot hold.
static bool apply(struct cursor *from, const struct unit_context *unit, bool is_first,
                  struct piece *piece)
{
    uint8_t operation = cursor_u8(from);
    uint64_t constant;
    bool is_sum = !is_first && piece->loads == 1;
    if (read_base(operation, from, piece))
        return is_first;
    if (read_constant(operation, from, unit, &constant)) {
        if (is_first)
            piece->base = PIECE_ABSOLUTE;
        bool subtracts = !is_first && is_next(from, DW_OP_minus);
        piece->offset += subtracts ? -constant : constant;
        return is_first || (is_sum && (subtracts || is_next(from, DW_OP_plus)));
    }
    switch (operation) {
    case DW_OP_plus_uconst:
        piece->offset += cursor_uleb128(from);
        return is_sum;
    case DW_OP_deref:
        return !is_first && piece->loads++ == 1;
    case DW_OP_stack_value:
        return !is_first && piece->loads-- > 0;
    case DW_OP_form_tls_address:
    case DW_OP_GNU_push_tls_address:
        is_sum &= piece->base == PIECE_ABSOLUTE;
        piece->base = PIECE_THREAD_BLOCK;
        return is_sum;
    default:
        skip_operands(operation, from, unit);
        return operation == DW_OP_GNU_uninit;
    }
}

bool piece_iterator_next(struct piece_iterator *iterator, const struct unit_context *unit,
                         struct piece *piece)
{
    struct cursor *from = &iterator->expression;
    while (from->left && from->left <= EXPRESSION_SIZE_LIMIT) {
        *piece = (struct piece){.loads = 1, .start = iterator->position};
        bool has_shape = true;
        size_t count = 0;
        while (from->left && *from->next != DW_OP_piece)
            has_shape &= apply(from, unit, count++ == 0, piece);
        if (is_next(from, DW_OP_piece)) {
            piece->size = cursor_uleb128(from);
            iterator->position += piece->size;
            has_shape &= piece->size != 0;
        }
        if (has_shape && count && !from->failed)
            return true;
    }
    return false;
}

bool location_expression(Dwarf_Die *entry, unsigned name, const struct unit_context *unit,
                         struct piece_iterator *pieces)
{
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    if (dwarf_formblock(dwarf_attr(entry, name, &attribute), &block) != 0)
        return false;
    *pieces = (struct piece_iterator){cursor_over(block.data, block.length, unit->file->elf->swap)};
    return true;
}

bool location_list_open(Dwarf_Die *entry, const struct unit_context *unit,
                        struct location_list *list)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(entry, DW_AT_location, &attribute))
        return false;
    uint64_t offset = entry_offset(entry, DW_AT_location);
    if (attribute.form == DW_FORM_loclistx) {
        struct cursor offsets = unit->location_lists;
        cursor_bytes(&offsets, unit->list_offsets);
        cursor_array(&offsets, offset, unit->offset_size);
        offset = unit->list_offsets + cursor_unsigned(&offsets, unit->offset_size);
        if (offsets.failed)
            offset = NO_OFFSET;
    }
    *list = (struct location_list){unit->location_lists, unit->base_address};
    cursor_bytes(&list->rest, offset);
    return true;
}

enum item {
    ITEM_END,
    ITEM_BASE,
    ITEM_RANGE
};

static enum item read_old_item(struct location_list *list, const struct unit_context *unit)
{
    uint64_t start = read_address(&list->rest, unit);
    uint64_t end = read_address(&list->rest, unit);
    if (!start && !end)
        return ITEM_END;
    if (start == (unit->address_size == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX)) {
        list->base = end;
        return ITEM_BASE;
    }
    list->start = list->base + start;
    list->end = list->base + end;
    return ITEM_RANGE;
}

// The GNU extension that split DWARF 4 uses has the first four kinds, with a fixed-size length.
static enum item read_item(struct location_list *list, const struct unit_context *unit)
{
    struct cursor *from = &list->rest;
    switch (cursor_u8(from)) {
    case DW_LLE_end_of_list:
        return ITEM_END;
    case DW_LLE_base_addressx:
        list->base = read_indexed_address(from, unit);
        return ITEM_BASE;
    case DW_LLE_base_address:
        list->base = read_address(from, unit);
        return ITEM_BASE;
    case DW_LLE_startx_endx:
        list->start = read_indexed_address(from, unit);
        list->end = read_indexed_address(from, unit);
        return ITEM_RANGE;
    case DW_LLE_startx_length:
        list->start = read_indexed_address(from, unit);
        list->end = list->start + (unit->version >= 5 ? cursor_uleb128(from) : cursor_u32(from));
        return ITEM_RANGE;
    case DW_LLE_offset_pair:
        list->start = list->base + cursor_uleb128(from);
        list->end = list->base + cursor_uleb128(from);
        return ITEM_RANGE;
    case DW_LLE_default_location:
        list->start = list->end = 0;
        return ITEM_RANGE;
    case DW_LLE_start_end:
        list->start = read_address(from, unit);
        list->end = read_address(from, unit);
        return ITEM_RANGE;
    case DW_LLE_start_length:
        list->start = read_address(from, unit);
        list->end = list->start + cursor_uleb128(from);
        return ITEM_RANGE;
    default:
        cursor_fail(from);
        return ITEM_END;
    }
}

bool location_list_next(struct location_list *list, const struct unit_context *unit,
                        uint64_t *budget)
{
    struct cursor *from = &list->rest;
    for (; *budget; --*budget) {
        enum item item = unit->version >= 5 || unit->is_split ? read_item(list, unit)
                                                              : read_old_item(list, unit);
        if (item == ITEM_END)
            break;
        if (item == ITEM_BASE)
            continue;
        uint64_t size = unit->version >= 5 ? cursor_uleb128(from) : cursor_u16(from);
        list->pieces = (struct piece_iterator){cursor_slice(from, size)};
        if (!from->failed && list->start <= list->end) {
            --*budget;
            return true;
        }
    }
    return false;
}
