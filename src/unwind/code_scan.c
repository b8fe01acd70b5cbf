#include "unwind/code_scan.h"

#define MAX_INSTRUCTIONS 400 // Over all paths.
#define MAX_TARGETS 32
#define MAX_SLOTS 4

// A value in terms of the registers at the start: `base` plus `offset`, or the word stored there.
struct term {
    enum frame_value base; // FRAME_OTHER if it is unknown.
    bool is_loaded;
    int64_t offset;
};

struct slot {
    struct term address;
    struct term value;
};

struct path {
    uint64_t address;
    bool after_call;
    struct term values[FRAME_OTHER];
    struct slot slots[MAX_SLOTS]; // What the path itself has stored.
    size_t slot_count;
};

struct scan {
    const struct abi *abi;
    struct image *image;
    unsigned budget;
    struct path paths[MAX_TARGETS]; // One for each target of a jump, so that no loop runs twice.
    size_t path_count;
};

static const struct term unknown = {FRAME_OTHER};

struct code_window code_window_at(struct image *image, uint64_t address)
{
    struct code_window window;
    image_peek_code(image, address - CODE_WINDOW_REACH, (uint8_t *)&window, sizeof(window));
    return window;
}

static struct term sum_of(const struct path *path, enum frame_value base, int64_t offset)
{
    struct term term = base == FRAME_OTHER ? unknown : path->values[base];
    if (term.base == FRAME_OTHER || term.is_loaded)
        return unknown;
    term.offset += offset;
    return term;
}

static struct term load(const struct path *path, struct term address)
{
    for (size_t i = path->slot_count; i--;) {
        const struct slot *slot = &path->slots[i];
        if (slot->address.base == address.base && slot->address.offset == address.offset)
            return slot->value;
    }
    address.is_loaded = true;
    return address;
}

static bool apply(struct path *path, const struct frame_effect *effect)
{
    for (size_t i = 0; i < effect->count; i++) {
        const struct frame_operation *operation = &effect->operations[i];
        struct term *subject = &path->values[operation->subject];
        struct term sum = sum_of(path, operation->base, operation->offset);
        if (operation->kind != FRAME_STORE) {
            *subject = operation->kind == FRAME_SET ? sum : load(path, sum);
        } else if (sum.base != FRAME_OTHER) {
            if (path->slot_count == MAX_SLOTS)
                return false;
            path->slots[path->slot_count++] = (struct slot){sum, *subject};
        }
    }
    return true;
}

static void queue(struct scan *scan, struct path path, int64_t distance)
{
    path.address += (uint64_t)distance;
    for (size_t i = 0; i < scan->path_count; i++)
        if (scan->paths[i].address == path.address)
            return;
    if (scan->path_count < MAX_TARGETS)
        scan->paths[scan->path_count++] = path;
}

// True if the path leaves the function.
static bool follow(struct scan *scan, struct path *path)
{
    for (; scan->budget; scan->budget--) {
        struct code_window code = code_window_at(scan->image, path->address);
        struct frame_effect effect = scan->abi->frame_effect(&code);
        // What follows a call that never returns is another function.
        if (effect.flow == FRAME_STOPS || (effect.flow == FRAME_PADS && path->after_call) ||
            !apply(path, &effect))
            return false;
        path->after_call = effect.flow == FRAME_CALLS;
        if (effect.flow == FRAME_JUMPS || effect.flow == FRAME_BRANCHES)
            queue(scan, *path, effect.distance);
        if (effect.flow == FRAME_JUMPS || effect.flow == FRAME_LEAVES)
            return effect.flow == FRAME_LEAVES;
        path->address += effect.size;
    }
    return false;
}

static struct cfi_rule rule_of(const struct path *path, enum frame_value value)
{
    struct term term = path->values[value];
    struct term cfa = path->values[FRAME_SP];
    if (term.is_loaded && term.base == cfa.base && term.offset < cfa.offset)
        return (struct cfi_rule){CFI_AT_OFFSET, .offset = term.offset - cfa.offset};
    bool is_same = !term.is_loaded && term.base == value && !term.offset;
    return (struct cfi_rule){is_same ? CFI_SAME : CFI_UNDEFINED};
}

static bool make_row(const struct abi *abi, const struct path *path, struct cfi_row *row)
{
    struct term cfa = path->values[FRAME_SP];
    if (cfa.is_loaded || (cfa.base != FRAME_SP && cfa.base != FRAME_FP))
        return false;
    *row = (struct cfi_row){
        .cfa = {CFI_IN_REGISTER, cfa.base == FRAME_SP ? abi->sp : abi->fp, .offset = cfa.offset},
        .return_column = abi->link,
    };
    for (size_t column = 0; column < CFI_COLUMNS; column++)
        row->registers[column].method = column == abi->sp ? CFI_SAME : CFI_UNDEFINED;
    row->registers[abi->fp] = rule_of(path, FRAME_FP);
    row->registers[abi->link] = rule_of(path, FRAME_LINK);
    return row->registers[abi->link].method != CFI_UNDEFINED;
}

bool code_scan(const struct abi *abi, struct image *image, uint64_t address, bool after_call,
               struct cfi_row *row)
{
    struct scan scan = {abi, image, MAX_INSTRUCTIONS};
    queue(&scan, (struct path){address, after_call, {{FRAME_SP}, {FRAME_FP}, {FRAME_LINK}}}, 0);
    for (size_t i = 0; i < scan.path_count; i++) {
        struct path path = scan.paths[i];
        if (follow(&scan, &path) && make_row(abi, &path, row))
            return true;
    }
    return false;
}
