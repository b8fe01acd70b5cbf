#include "datatype/machine.h"

#include "base/parse.h"

#define WORD 8
#define KERNEL_START UINT64_C(0xffffffff80000000)
#define HIGHEST_ADDRESS UINT64_C(0xffffffffff000000) // Above it are small negative numbers.

// How many bytes from an address in the frame a callee is taken to change.
#define ESCAPE_SIZE 64

// What an instruction reads besides registers.
struct inputs {
    struct value words[2]; // From REGISTER_MEMORY on.
};

static uint64_t lowest_address_of(struct image *image, const struct function_variables *function)
{
    if (function->entry >= KERNEL_START)
        return KERNEL_START;
    // Position-independent code is linked at zero, and has no addresses for constants.
    return image_address(image, 0) ?: UINT64_MAX;
}

void machine_start(struct machine *machine, struct image *image, const struct flow_graph *graph,
                   const struct function_variables *function)
{
    machine->image = image;
    machine->graph = graph;
    machine->function = function;
    machine->lowest_address = lowest_address_of(image, function);
    machine->slot_count = 0;
    bindings_build(&machine->bindings, graph, function);
    id_table_deinit(&machine->values);
    machine_intern(machine, value_unknown());
    machine_intern(machine, value_at(VALUE_UNREACHED, 0));

    const struct architecture *architecture = graph->architecture;
    machine->state = (struct state){0};
    machine->state.cells[architecture->stack_pointer] =
        machine_intern(machine, value_at(VALUE_FRAME, architecture->entry_stack_offset));
}

void machine_deinit(struct machine *machine)
{
    bindings_deinit(&machine->bindings);
    id_table_deinit(&machine->values);
}

static struct lineage new_lineage(struct machine *machine)
{
    return (struct lineage){.source = machine->source_count++, .factor = 1};
}

void machine_enter_block(struct machine *machine, const struct state *state)
{
    machine->state = *state;
    machine->source_count = 0;
    for (uint32_t cell = 0; cell < REGISTER_COUNT + machine->slot_count; cell++)
        machine->lineages[cell] = new_lineage(machine);
}

static void forget_cell(struct machine *machine, uint32_t cell, uint32_t id)
{
    machine->state.cells[cell] = id;
    machine->lineages[cell] = new_lineage(machine);
}

static void set_cell(struct machine *machine, uint32_t cell, struct value value)
{
    if (memcmp(&machine->values.keys.items[machine->state.cells[cell]], &value, sizeof(value)) != 0)
        machine->state.cells[cell] = machine_intern(machine, value);
}

// The cells that hold copies of the register learn of it too.
static void declare(struct machine *machine, uint32_t instruction, uint8_t number,
                    struct value declared)
{
    struct lineage own = machine->lineages[number];
    for (uint32_t cell = 0; cell < REGISTER_COUNT + machine->slot_count; cell++) {
        const struct lineage *other = &machine->lineages[cell];
        if (other->source != own.source || other->factor != own.factor ||
            cell == machine->graph->architecture->stack_pointer)
            continue;
        struct value copy = declared;
        if (copy.kind == VALUE_POINTER)
            copy.offset = wrapping_add(copy.offset, wrapping_subtract(other->offset, own.offset));
        // A pointer from which the register was merely derived keeps a type of its own.
        struct value value = machine_cell(machine, cell);
        if (other->offset == own.offset || value.kind == VALUE_NUMBER)
            set_cell(machine, cell, machine_refine(machine, instruction, value, copy));
    }
}

void machine_bind(struct machine *machine, uint32_t instruction)
{
    const uint32_t *run = &machine->bindings.instruction_starts.items[instruction];
    for (uint32_t i = run[0]; i < run[1]; i++) {
        const struct binding *binding = &machine->bindings.by_instruction.items[i];
        struct value declared = value_pointer_to(binding->target);
        if (declared.kind == VALUE_POINTER) {
            declared.name = binding->home->name;
            declared.offset = binding->offset;
        }
        declare(machine, instruction, binding->home->base, declared);
    }
}

static struct value constant_value(const struct machine *machine, int64_t constant)
{
    bool is_address = (uint64_t)constant >= machine->lowest_address &&
                      (uint64_t)constant < HIGHEST_ADDRESS &&
                      (uint64_t)constant - machine->lowest_address < 2 * GIB;
    return is_address ? value_at(VALUE_ADDRESS, constant) : value_number(constant, 0);
}

static struct value read_register(const struct machine *machine, const struct inputs *inputs,
                                  uint8_t number)
{
    switch (number) {
    case REGISTER_MEMORY:
    case REGISTER_NEXT_MEMORY:
        return inputs ? inputs->words[number - REGISTER_MEMORY] : value_unknown();
    case REGISTER_THREAD:
        return value_at(VALUE_THREAD, 0);
    case REGISTER_CPU:
        return value_at(VALUE_CPU, 0);
    case REGISTER_NONE:
        return value_number(0, 0);
    default:
        return number < REGISTER_COUNT ? machine_cell(machine, number) : value_unknown();
    }
}

// The low half of a value. An index is not negative, so what was subtracted from it, as in
// `c - 'a'`, says nothing of which field is meant.
static struct value narrowed(const struct machine *machine, struct value value)
{
    if (value.kind == VALUE_NUMBER && value.stride)
        return value_number(MAX(value.offset, value.offset % value.stride), value.stride);
    if (value.kind == VALUE_NUMBER || value.kind == VALUE_UNREACHED ||
        (value.kind == VALUE_ADDRESS && !value.stride && machine->lowest_address < KERNEL_START))
        return value;
    return value_unknown();
}

static bool share_source(const struct machine *machine, struct sum sum)
{
    return sum.base < REGISTER_COUNT && sum.index < REGISTER_COUNT &&
           machine->lineages[sum.base].source == machine->lineages[sum.index].source;
}

static struct value add_index(const struct machine *machine, const struct inputs *inputs,
                              struct sum sum, struct value base)
{
    struct value index = read_register(machine, inputs, sum.index);
    if (sum.extension)
        index = narrowed(machine, index);
    if (sum.scale == -1)
        return value_subtract(base, index);
    return value_add(base, value_scale(index, sum.scale));
}

static struct value evaluate(const struct machine *machine, const struct inputs *inputs,
                             struct sum sum)
{
    if (sum.base == REGISTER_PC)
        return value_at(VALUE_ADDRESS, sum.constant);
    struct value base = read_register(machine, inputs, sum.base);
    struct value total = base;
    if (sum.index != REGISTER_NONE)
        total = add_index(machine, inputs, sum, base);
    if (share_source(machine, sum) && base.kind == VALUE_NUMBER && total.kind == VALUE_NUMBER) {
        int64_t factor = machine->lineages[sum.base].factor;
        int64_t sum_factor = factor + (int64_t)machine->lineages[sum.index].factor * sum.scale;
        if (base.stride && base.stride % factor == 0)
            total.stride =
                common_stride(base.stride / magnitude(factor) * magnitude(sum_factor), 0);
    }
    return sum.constant ? value_add(total, constant_value(machine, sum.constant)) : total;
}

static struct lineage derive_lineage(struct machine *machine, const struct operation *operation)
{
    struct sum sum = operation->sum;
    bool has_base = sum.base < REGISTER_COUNT;
    bool has_index = sum.index < REGISTER_COUNT;
    bool is_linear = share_source(machine, sum) || (has_base && sum.index == REGISTER_NONE) ||
                     (has_index && sum.base == REGISTER_NONE);
    if (operation->kind != OPERATION_SUM || !is_linear)
        return new_lineage(machine);
    struct lineage base = has_base ? machine->lineages[sum.base] : (struct lineage){0};
    struct lineage index = has_index ? machine->lineages[sum.index] : (struct lineage){0};
    int64_t factor = base.factor + (int64_t)index.factor * sum.scale;
    // Half of a pointer is no copy of it.
    bool cuts = (operation->is_narrow || sum.extension) &&
                machine_cell(machine, has_base ? sum.base : sum.index).kind != VALUE_NUMBER;
    if (!factor || magnitude(factor) > INT32_MAX || cuts)
        return new_lineage(machine);
    return (struct lineage){
        .source = has_base ? base.source : index.source,
        .factor = (int32_t)factor,
        .offset = wrapping_add(wrapping_add(base.offset, sum.constant),
                               wrapping_multiply(index.offset, sum.scale)),
    };
}

static struct value multiply(struct value a, struct value b)
{
    if (value_is_constant(a))
        SWAP(a, b);
    return value_is_constant(b) ? value_scale(a, b.offset) : value_unknown();
}

static struct value compute(const struct machine *machine, const struct inputs *inputs,
                            const struct operation *operation)
{
    struct sum sum = operation->sum;
    struct value base = read_register(machine, inputs, sum.base);
    switch (operation->kind) {
    case OPERATION_SUM:
        return evaluate(machine, inputs, sum);
    case OPERATION_PRODUCT:
        return value_add(base,
                         value_scale(multiply(read_register(machine, inputs, sum.index),
                                              read_register(machine, inputs, operation->factor)),
                                     sum.scale));
    case OPERATION_SELECT:
        return value_join(machine->image, base, read_register(machine, inputs, sum.index), false);
    case OPERATION_MASK:
        return value_mask(base, sum.constant);
    case OPERATION_INSERT:
        if (value_is_constant(base))
            return value_number(
                (int64_t)(((uint64_t)base.offset & ~(UINT64_C(0xffff) << sum.scale)) |
                          (uint64_t)sum.constant << sum.scale),
                0);
        return value_unknown();
    default:
        return value_unknown();
    }
}

struct value machine_address(const struct machine *machine, const struct semantics *meaning)
{
    struct value address = evaluate(machine, NULL, meaning->memory.address);
    if (meaning->repeats)
        return value_add(address, value_number(0, meaning->memory.size));
    if (meaning->memory.segment == REGISTER_NONE)
        return address;
    return value_add(address, read_register(machine, NULL, meaning->memory.segment));
}

static bool is_exact_slot(struct value address)
{
    return address.kind == VALUE_FRAME && !address.stride && address.offset < FRAME_ANYWHERE / 2;
}

static uint32_t find_slot(const struct machine *machine, int64_t offset)
{
    uint32_t slot = 0;
    while (slot < machine->slot_count && machine->slot_offsets[slot] != offset)
        slot++;
    return slot;
}

static void forget_slots(struct machine *machine, int64_t start, uint64_t size)
{
    for (uint32_t slot = 0; slot < machine->slot_count; slot++)
        if ((uint64_t)machine->slot_offsets[slot] - (uint64_t)start + WORD - 1 < size + WORD - 1)
            forget_cell(machine, REGISTER_COUNT + slot, UNKNOWN_ID);
}

static void store_slot(struct machine *machine, int64_t offset, struct value value,
                       struct lineage lineage)
{
    uint32_t slot = find_slot(machine, offset);
    if (slot == SLOT_LIMIT)
        return;
    if (slot == machine->slot_count) {
        // What is unknown may yet get a type, but must leave room for what has one.
        if (value.kind == VALUE_NUMBER && value.stride == 1 && slot >= SLOT_LIMIT / 2)
            return;
        machine->slot_offsets[machine->slot_count++] = offset;
    }
    machine->lineages[REGISTER_COUNT + slot] = lineage;
    set_cell(machine, REGISTER_COUNT + slot, value);
}

static struct value load_declared(struct finding finding)
{
    if (finding.outcome != ACCESS_OK)
        return value_unknown();
    if (finding.variable && type_is_scalar(finding.position.type) &&
        (equals(finding.variable, "this_cpu_off") || equals(finding.variable, "__per_cpu_offset")))
        return value_at(VALUE_CPU, 0);
    const struct type *pointer = position_pointer(finding.position);
    return pointer ? value_pointer_to(type_target(pointer)) : value_unknown();
}

static struct value load_from_frame(const struct machine *machine, uint32_t instruction,
                                    struct value address)
{
    uint32_t slot = is_exact_slot(address) ? find_slot(machine, address.offset) : SLOT_LIMIT;
    struct value stored =
        slot < machine->slot_count ? machine_cell(machine, REGISTER_COUNT + slot) : value_unknown();
    struct finding finding = machine_find(machine, instruction, address);
    struct value declared = load_declared(finding);
    if (declared.kind == VALUE_POINTER && finding.position.type->kind == TYPE_POINTER)
        declared.name = finding.variable;
    if (declared.doubt == ACCESS_NO_VARIABLE)
        return stored;
    return machine_refine(machine, instruction, stored, declared);
}

static struct value load(const struct machine *machine, uint32_t instruction, struct value address)
{
    // A path on which the pointer is null does not get this far.
    const struct sum *operand = &machine->graph->instructions.items[instruction].memory.address;
    if (address.kind == VALUE_UNREACHED ||
        (value_is_constant(address) && operand->base < REGISTER_COUNT))
        return value_at(VALUE_UNREACHED, 0);
    if (address.kind == VALUE_FRAME)
        return load_from_frame(machine, instruction, address);
    if (address.kind == VALUE_THREAD && !address.offset && !address.stride)
        return address; // On x86 the thread's first word points to itself.
    struct finding finding = machine_find(machine, instruction, address);
    if (finding.outcome != ACCESS_OK && address.kind == VALUE_ADDRESS && !address.stride) {
        struct slot slot = image_find_slot(machine->image, (uint64_t)address.offset);
        if (slot.kind == SLOT_ADDRESS || slot.kind == SLOT_THREAD_OFFSET)
            return value_pointer_into(slot.target);
    }
    struct value value = load_declared(finding);
    if (value.kind == VALUE_POINTER && address.kind == VALUE_ADDRESS &&
        finding.position.type->kind == TYPE_POINTER)
        value.name = finding.variable;
    return value;
}

// False unless the call asks for the address of a thread-local variable.
static bool call_for_thread_local(struct machine *machine)
{
    const struct architecture *architecture = machine->graph->architecture;
    struct value argument = machine_cell(machine, architecture->first_argument);
    if (argument.kind != VALUE_ADDRESS || argument.stride)
        return false;
    struct slot slot = image_find_slot(machine->image, (uint64_t)argument.offset);
    if (slot.kind != SLOT_THREAD_INDEX && slot.kind != SLOT_THREAD_BLOCK)
        return false;
    set_cell(machine, architecture->results[0],
             slot.kind == SLOT_THREAD_INDEX ? value_pointer_into(slot.target)
                                            : value_at(VALUE_THREAD_BLOCK, 0));
    machine->lineages[architecture->results[0]] = new_lineage(machine);
    return true;
}

static const struct type *result_type(const struct machine *machine, uint32_t instruction)
{
    const struct semantics *call = &machine->graph->instructions.items[instruction];
    const struct signature *described = call_site_signature(machine->function, call);
    if (described)
        return described->result;
    struct signature signature;
    if (call->pointer == REGISTER_NONE)
        return image_find_signature(machine->image, call->target, &signature) ? signature.result
                                                                              : NULL;
    struct value callee = call->pointer == REGISTER_MEMORY
                              ? load(machine, instruction, machine_address(machine, call))
                              : machine_cell(machine, call->pointer % REGISTER_COUNT);
    return callee.kind == VALUE_POINTER && callee.type->kind == TYPE_FUNCTION
               ? type_target(callee.type)
               : NULL;
}

static void call(struct machine *machine, uint32_t instruction)
{
    if (call_for_thread_local(machine))
        return;
    const struct architecture *architecture = machine->graph->architecture;
    const struct type *result = result_type(machine, instruction);
    for (uint8_t number = 0; number < REGISTER_COUNT; number++) {
        if (!(architecture->caller_saved & register_bit(number)))
            continue;
        struct value value = machine_cell(machine, number);
        if (architecture->arguments & register_bit(number) && is_exact_slot(value))
            forget_slots(machine, value.offset, ESCAPE_SIZE);
        // No code reads what a call has clobbered, so it need not spoil a join.
        forget_cell(machine, number, UNREACHED_ID);
    }
    array_each(number, architecture->results)
        machine->state.cells[*number] = UNKNOWN_ID;
    if (result && result->kind == TYPE_POINTER)
        set_cell(machine, architecture->results[0], value_pointer_to(type_target(result)));
}

static bool mentions(const struct semantics *meaning, uint8_t number)
{
    for (uint8_t i = 0; i < meaning->operation_count; i++) {
        const struct operation *operation = &meaning->operations[i];
        if (operation->kind != OPERATION_COMPARE &&
            (operation->sum.base == number || operation->sum.index == number))
            return true;
    }
    return false;
}

static bool is_copy(const struct operation *operation)
{
    return operation->kind == OPERATION_SUM && !operation->is_narrow &&
           operation->sum.index == REGISTER_NONE && !operation->sum.constant;
}

// The slot that the operation copies, or SLOT_LIMIT.
static uint32_t reloaded_slot(const struct machine *machine, const struct operation *operation,
                              const struct value *addresses)
{
    uint8_t word = (uint8_t)(operation->sum.base - REGISTER_MEMORY);
    return word < 2 && is_copy(operation) && is_exact_slot(addresses[word])
               ? find_slot(machine, addresses[word].offset)
               : SLOT_LIMIT;
}

// What is stored in a pointer has its type. A variable's scope may start only after the store.
static void learn_from_store(struct machine *machine, uint32_t instruction,
                             const struct operation *operation, const struct value *addresses)
{
    uint8_t word = (uint8_t)(operation->target - REGISTER_MEMORY);
    if (word >= 2 || !is_copy(operation) || operation->sum.base >= REGISTER_COUNT)
        return;
    struct value stored = machine_cell(machine, operation->sum.base);
    if (stored.kind != VALUE_NUMBER || !stored.stride)
        return;
    struct value address = addresses[word];
    if (address.kind == VALUE_FRAME && instruction + 1 < machine->graph->instructions.count)
        address = machine_frame_variable(machine, instruction + 1, address);
    address = value_resolve(machine->image, address);
    struct position position = value_position(address);
    const struct type *pointer = address.kind == VALUE_POINTER && position_settle(&position)
                                     ? position_pointer(position)
                                     : NULL;
    if (pointer)
        declare(machine, instruction, operation->sum.base, value_pointer_to(type_target(pointer)));
}

void machine_execute(struct machine *machine, uint32_t instruction)
{
    const struct semantics *meaning = &machine->graph->instructions.items[instruction];
    if (meaning->flow == FLOW_CALL) {
        call(machine, instruction);
        return;
    }
    struct value address = value_unknown();
    struct inputs inputs = {{address, address}};
    bool moves_words = meaning->memory.size >= WORD;
    if (touches_memory(meaning))
        address = machine_address(machine, meaning);
    struct value addresses[] = {address, value_add(address, value_number(WORD, 0))};
    for (uint8_t i = 0; moves_words && i < ARRAY_SIZE(addresses); i++)
        if (mentions(meaning, REGISTER_MEMORY + i))
            inputs.words[i] = load(machine, instruction, addresses[i]);

    for (uint8_t i = 0; moves_words && i < meaning->operation_count; i++)
        learn_from_store(machine, instruction, &meaning->operations[i], addresses);

    struct value results[ARRAY_SIZE(meaning->operations)];
    struct lineage lineages[ARRAY_SIZE(meaning->operations)];
    for (uint8_t i = 0; i < meaning->operation_count; i++) {
        const struct operation *operation = &meaning->operations[i];
        results[i] = compute(machine, &inputs, operation);
        if (operation->is_narrow)
            results[i] = narrowed(machine, results[i]);
        uint32_t slot = reloaded_slot(machine, operation, addresses);
        lineages[i] = slot < machine->slot_count ? machine->lineages[REGISTER_COUNT + slot]
                                                 : derive_lineage(machine, operation);
    }

    for (uint32_t left = meaning->written; left; left &= left - 1)
        forget_cell(machine, (uint32_t)__builtin_ctz(left), UNKNOWN_ID);
    bool spills = meaning->memory.stores && is_exact_slot(address);
    if (spills)
        forget_slots(machine, address.offset, meaning->memory.size);
    for (uint8_t i = 0; i < meaning->operation_count; i++) {
        uint8_t target = meaning->operations[i].target;
        if (target < REGISTER_COUNT) {
            set_cell(machine, target, results[i]);
            machine->lineages[target] = lineages[i];
        } else if (target <= REGISTER_NEXT_MEMORY && spills && moves_words) {
            store_slot(machine, addresses[target - REGISTER_MEMORY].offset, results[i],
                       lineages[i]);
        }
    }
}
