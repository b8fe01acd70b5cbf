#include "image/kallsyms.h"

#include "base/parse.h"
#include "image/listing.h"

#define LINE_FORM "ADDRESS TYPE NAME [MODULE]"

// A symbol with no neighbour is taken to reach to the end of the page after its own.
#define PAGE (4 * KIB)

struct line {
    uint64_t address;
    char type;
    const char *name;
    const char *owner; // NULL for the kernel proper.
};

static bool parse_line(char *text, struct line *line)
{
    if (!take_hex(&text, &line->address) || !is_blank(text[1]))
        return false;
    line->type = text[0];
    char *name = skip_blanks(text + 1);
    line->name = name;
    line->owner = NULL;
    char *bracket = strchr(name, '[');
    if (bracket && bracket > name && is_blank(bracket[-1])) {
        bracket[-1] = '\0';
        line->name = trim(name);
        line->owner = bracket;
    }
    return true;
}

static bool is_code(char type)
{
    return type == 't' || type == 'T' || type == 'w' || type == 'W';
}

// Absolute and undefined symbols are no places, and ARM's "$x" and "$d" are no names.
static bool is_place(const struct line *line)
{
    return line->address && line->name[0] != '$' &&
           (is_code(line->type) || strchr("bBdDrR", line->type));
}

// What follows the end of a region is not part of it.
static bool is_end_mark(const char *name)
{
    return name[0] == '_' && name[1] == 'e' &&
           (equals(name, "_etext") || equals(name, "_einittext") || equals(name, "_end"));
}

static uint64_t lone_end(uint64_t start)
{
    return MAX(start, align_up(start + PAGE, PAGE));
}

// Of several names for one address the last stays, as in perf.
static void bound_core(struct symbol_table *core)
{
    struct symbol *symbols = core->symbols.items;
    size_t count = core->symbols.count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct symbol symbol = symbols[i];
        bool has_neighbour =
            i + 1 < count && symbols[i + 1].start - symbol.start < WIDEST_KERNEL_SYMBOL;
        symbol.end = has_neighbour ? symbols[i + 1].start : lone_end(symbol.start);
        if (symbol.end > symbol.start && !is_end_mark(symbol.name))
            symbols[kept++] = symbol;
    }
    core->symbols.count = kept;
}

static void bound_loaded(struct kallsyms *kallsyms)
{
    sort_by(kallsyms->loaded.items, kallsyms->loaded.count, symbol.start);
    vec_each(entry, &kallsyms->loaded) {
        struct symbol *symbol = &entry->symbol;
        symbol->end = lone_end(symbol->start);
        if (entry == vec_last(&kallsyms->loaded))
            break;
        // Programs and trampolines share an owner, but are not packed as a module's functions are.
        bool packed = equals(entry->owner, entry[1].owner) && !equals(entry->owner, "[bpf]") &&
                      entry[1].symbol.start - symbol->start < WIDEST_KERNEL_SYMBOL;
        symbol->end = packed ? entry[1].symbol.start : MIN(symbol->end, entry[1].symbol.start);
    }
}

// Returns how many lines were understood.
static size_t read_lines(struct listing *listing, const char *anchor, struct kallsyms *kallsyms)
{
    __auto_type core = &kallsyms->core.symbols;
    size_t understood = 0;
    bool sorted = true;
    for (char *text; (text = listing_next(listing));) {
        struct line line;
        if (!parse_line(text, &line)) {
            listing_reject(listing);
            continue;
        }
        understood++;
        if (anchor && !kallsyms->anchor_address && !line.owner && equals(line.name, anchor))
            kallsyms->anchor_address = line.address;
        if (!is_place(&line))
            continue;
        struct symbol symbol = {.start = line.address, .name = line.name};
        if (!line.owner) {
            sorted &= !core->count || vec_last(core)->start <= symbol.start;
            vec_push(core, symbol);
        } else if (is_code(line.type)) {
            vec_push(&kallsyms->loaded, (struct loaded_symbol){symbol, line.owner});
        }
    }
    if (!sorted)
        sort_by(core->items, core->count, start);
    return understood;
}

struct error *kallsyms_read(const char *path, const char *anchor, struct notices *notices,
                            struct kallsyms *kallsyms)
{
    *kallsyms = (struct kallsyms){0};
    struct listing listing;
    TRY(listing_open(&listing, path));
    size_t understood = read_lines(&listing, anchor, kallsyms);
    symbol_table_keep(&kallsyms->core, &listing.text);

    if (!kallsyms->core.symbols.count && !kallsyms->loaded.count) {
        kallsyms_deinit(kallsyms);
        if (understood)
            return error_create("%s hides its addresses, since kernel.kptr_restrict or "
                                "kernel.perf_event_paranoid keeps them from all but root",
                                path);
        return error_create("%s has no lines of the form '" LINE_FORM "' in ASCII or UTF-8", path);
    }
    AUTO(error_destroyp) struct error *rejections = listing_rejections(&listing, LINE_FORM);
    if (rejections)
        notices_add(notices, "%s", rejections->message);
    bound_core(&kallsyms->core);
    bound_loaded(kallsyms);
    return NULL;
}

void kallsyms_deinit(struct kallsyms *kallsyms)
{
    symbol_table_deinit(&kallsyms->core);
    vec_deinit(&kallsyms->loaded);
    kallsyms->anchor_address = 0;
}
