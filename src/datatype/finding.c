#include "datatype/machine.h"

static bool find_home_start(const struct machine *machine, const struct variable_home *home,
                            int64_t *start)
{
    struct value base = home->base == BASE_CFA        ? value_at(VALUE_FRAME, 0)
                        : home->base < REGISTER_COUNT ? machine_cell(machine, home->base)
                                                      : value_unknown();
    *start = wrapping_add(base.offset, home->offset);
    return base.kind == VALUE_FRAME && !base.stride && base.offset < FRAME_ANYWHERE / 2;
}

struct value machine_frame_variable(const struct machine *machine, uint32_t instruction,
                                    struct value address)
{
    const struct bindings *bindings = &machine->bindings;
    uint64_t pc = machine->graph->instructions.items[instruction].address;
    const uint32_t *run =
        &bindings->block_starts.items[machine->graph->block_ids.items[instruction]];
    struct value found = value_unknown();
    for (uint32_t i = run[0]; i < run[1]; i++) {
        const struct variable_home *home = &bindings->homes[bindings->by_block.items[i]];
        int64_t start;
        if (pc < home->start || pc >= home->end || !find_home_start(machine, home, &start))
            continue;
        uint64_t within = (uint64_t)wrapping_subtract(address.offset, start);
        if (within >= (home->piece_size ?: home->type->size) ||
            (address.stride && type_is_scalar(home->type)))
            continue;
        // A scalar that shares its place with a larger variable is a copy of one of its fields.
        if (found.kind == VALUE_POINTER && found.type->size > home->type->size)
            continue;
        found = value_pointer_into((struct global_part){
            &(struct global){.name = home->name, .type = home->type}, within + home->piece_offset});
        if (found.kind == VALUE_POINTER)
            found.stride = address.stride;
    }
    return found;
}

static bool is_scalar_pointer(struct value value)
{
    return value.kind == VALUE_POINTER && type_is_scalar(value.type);
}

static bool is_frame_register(const struct machine *machine, struct value value)
{
    struct value frame = machine_cell(machine, machine->graph->architecture->frame_pointer);
    return frame.kind == VALUE_FRAME && frame.offset == value.offset && value.offset > -32;
}

struct value machine_refine(const struct machine *machine, uint32_t instruction, struct value value,
                            struct value declared)
{
    if (declared.kind != VALUE_POINTER)
        return value.kind == VALUE_NUMBER && value.stride ? declared : value;
    if (value.kind == VALUE_FRAME)
        return is_frame_register(machine, value) ||
                       machine_frame_variable(machine, instruction, value).kind == VALUE_POINTER
                   ? value
                   : declared;
    // What is known already may be more: the object around it, or that it is one of a row.
    bool is_same = value.kind == VALUE_POINTER && value.type == declared.type &&
                   value.offset == declared.offset && !value.stride;
    if (is_same || value_points_into(machine->image, value, declared.type, declared.offset)) {
        if (value.kind == VALUE_POINTER && (value.type == declared.type || !value.name))
            value.name = declared.name ?: value.name;
        return value;
    }
    // A `char *` into a struct is a way to count bytes, not a new type for them.
    if (is_scalar_pointer(declared) && declared.type->size == 1 && value.kind == VALUE_POINTER &&
        type_has_members(value.type) && !value.stride && (uint64_t)value.offset < value.type->size)
        return value;
    return declared;
}

// A scalar that is touched with another size is not what the pointer says.
static bool fits_scalar(const struct type *scalar, int64_t offset,
                        const struct memory_operand *memory)
{
    if (memory->is_vector || !memory->size)
        return true;
    return (uint64_t)offset + memory->size <= scalar->size;
}

static struct finding find_in_object(struct value pointer, const struct memory_operand *memory)
{
    struct finding finding = {value_position(pointer), pointer.name, ACCESS_OK};
    if (!position_settle(&finding.position))
        return (struct finding){.outcome = ACCESS_BAD_OFFSET};
    if (is_scalar_pointer(pointer) && !fits_scalar(pointer.type, finding.position.offset, memory))
        return (struct finding){.outcome =
                                    pointer.type->size == 1 ? ACCESS_NO_TYPE : ACCESS_BAD_OFFSET};
    return finding;
}

struct finding machine_find(const struct machine *machine, uint32_t instruction,
                            struct value address)
{
    const struct architecture *architecture = machine->graph->architecture;
    const struct memory_operand *memory = &machine->graph->instructions.items[instruction].memory;
    if (memory->is_implied)
        return (struct finding){.outcome = ACCESS_STACK};
    if (memory->segment != REGISTER_NONE && memory->address.base == REGISTER_NONE &&
        memory->address.constant == architecture->canary_offset)
        return (struct finding){.outcome = ACCESS_STACK_CANARY};
    if (address.kind == VALUE_FRAME || memory->address.base == architecture->stack_pointer) {
        if (address.kind == VALUE_FRAME)
            address = machine_frame_variable(machine, instruction, address);
        struct finding finding = {.outcome = ACCESS_STACK};
        if (address.kind == VALUE_POINTER)
            finding = find_in_object(address, memory);
        return finding.outcome == ACCESS_OK ? finding : (struct finding){.outcome = ACCESS_STACK};
    }
    address = value_resolve(machine->image, address);
    if (address.kind == VALUE_POINTER)
        return find_in_object(address, memory);
    return (struct finding){.outcome = address.doubt ?: ACCESS_NO_VARIABLE};
}
