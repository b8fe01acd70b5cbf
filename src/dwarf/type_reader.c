// Converts entries into types. A struct's members wait until they are asked for, which is also what
// ends the cycles among types.
//
// Each unit repeats the structs of its headers. Two are taken for one if they have the same name,
// size, place in the source, and names and offsets of members.
#include "dwarf/type_entry.h"
#include "dwarf/type_name.h"
#include "dwarf/type_store.h"

#include <dwarf.h>

enum verdict {
    VERDICT_PENDING,
    VERDICT_AGREE,
    VERDICT_DIFFER
};

static uint64_t size_of(Dwarf_Die *entry, uint64_t otherwise)
{
    uint64_t size = entry_number(entry, DW_AT_byte_size, otherwise);
    return size > INT64_MAX ? 0 : size;
}

static uint64_t pointer_size(Dwarf_Die *entry)
{
    uint8_t size = 0;
    dwarf_cu_info(entry->cu, NULL, NULL, NULL, NULL, NULL, &size, NULL);
    return size;
}

static uint64_t digest_member(uint64_t digest, Dwarf_Die *member)
{
    uint64_t offset = entry_number(member, DW_AT_data_member_location, 0);
    return digest_text(digest + offset, entry_string(member, DW_AT_name));
}

static uint64_t digest_fields(Dwarf_Die *definition)
{
    uint64_t digest = size_of(definition, 0);
    entry_each_child(child, definition) {
        if (dwarf_tag(child) == DW_TAG_member && !dwarf_hasattr(child, DW_AT_declaration))
            digest = digest_member(digest, child);
    }
    return digest;
}

// The id of the name of a struct, or NO_ID if no unit defines one so named.
static uint32_t find_name(const struct census *census, Dwarf_Die *entry)
{
    const char *name = dwarf_diename(entry);
    if (!name)
        return NO_ID;
    uint64_t hash = name_hash(census_scope_of(&census->lists, entry), name);
    return id_table_find(&census->names[NAMES_OF_STRUCTS].hashes, &hash);
}

static const struct bearers *definitions_of(const struct type_reader *reader, uint32_t name)
{
    return &reader->store->census.names[NAMES_OF_STRUCTS].bearers.items[name];
}

static bool definitions_agree(struct type_reader *reader, uint32_t name)
{
    atomic_uchar *verdict = &reader->store->verdicts[name];
    if (*verdict == VERDICT_PENDING) {
        const struct bearers *all = definitions_of(reader, name);
        Dwarf_Die first, last;
        bool agree = all->first.entry == all->last.entry ||
                     (forest_find(&reader->entries, all->first.entry, &first) &&
                      forest_find(&reader->entries, all->last.entry, &last) &&
                      digest_fields(&first) == digest_fields(&last));
        *verdict = agree ? VERDICT_AGREE : VERDICT_DIFFER;
    }
    return *verdict == VERDICT_AGREE;
}

// Adds what a member is made of or points to, in a way that is the same whether the unit defines
// that or only declares it. Only where a name has several meanings does the unit's own count.
static uint64_t digest_member_type(struct type_reader *reader, uint64_t digest, Dwarf_Die *member)
{
    Dwarf_Die type = *member;
    for (unsigned depth = 0; depth < TYPE_DEPTH_LIMIT && entry_follow_type(&type); depth++) {
        int tag = dwarf_tag(&type);
        if (tag == DW_TAG_subroutine_type)
            break;
        if (tag == DW_TAG_base_type)
            return digest_number(digest, size_of(&type, 0));
        if (!type_is_aggregate(tag))
            continue;
        uint32_t name = find_name(&reader->store->census, &type);
        if (name != NO_ID && !definitions_agree(reader, name))
            return digest_number(digest, digest_fields(&type));
        return digest_number(digest, name);
    }
    return digest;
}

static uint64_t identify(struct type_reader *reader, Dwarf_Die *definition, enum type_kind *kind)
{
    uint64_t digest = entry_number(definition, DW_AT_decl_line, 0);
    entry_each_child(child, definition) {
        int tag = dwarf_tag(child);
        if (tag == DW_TAG_variant_part)
            *kind = TYPE_UNION;
        else if (tag == DW_TAG_inheritance ||
                 (tag == DW_TAG_member && !dwarf_hasattr(child, DW_AT_declaration)))
            digest = digest_member_type(reader, digest_member(digest, child), child);
    }
    return digest;
}

// `named` is the entry that gives the name: the type's own, or a typedef.
static const struct type *keep_named(struct type_reader *reader, Dwarf_Die *named,
                                     struct type_node *draft, uint64_t identity)
{
    AUTO_BUFFER struct buffer name = {0};
    type_name_add(&name, &reader->store->census, named);
    draft->type.name = buffer_string(&name);
    return type_store_keep(reader->store, draft, identity);
}

static const struct type *convert(struct type_reader *reader, Dwarf_Die *entry);

static const struct type *convert_declaration(struct type_reader *reader, Dwarf_Die *entry)
{
    uint32_t name = find_name(&reader->store->census, entry);
    Dwarf_Die definition;
    if (name != NO_ID && definitions_agree(reader, name) &&
        forest_find(&reader->entries, definitions_of(reader, name)->first.entry, &definition))
        return convert(reader, &definition);
    return keep_named(reader, entry, &(struct type_node){{.kind = TYPE_OPAQUE}}, 0);
}

static const struct type *convert_definition(struct type_reader *reader, Dwarf_Die *entry,
                                             Dwarf_Die *named)
{
    int tag = dwarf_tag(entry);
    struct type_node draft = {{.size = size_of(entry, 0), .kind = TYPE_INTEGER}};
    if (!type_is_aggregate(tag))
        return keep_named(reader, named, &draft, 0);
    draft.type.kind = tag == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
    draft.definition = entry_id_of(entry);
    return keep_named(reader, named, &draft, identify(reader, entry, &draft.type.kind));
}

static const struct type *convert_typedef(struct type_reader *reader, Dwarf_Die *entry)
{
    Dwarf_Die target = *entry;
    for (unsigned depth = 0; depth < TYPE_DEPTH_LIMIT; depth++) {
        if (!entry_follow_type(&target))
            return NULL;
        if (!type_is_qualifier(dwarf_tag(&target)))
            break;
    }
    return type_is_nameless(&target) ? convert_definition(reader, &target, entry)
                                     : convert(reader, &target);
}

// In `typedef struct {...} T, *P`, P leads past the name T.
static const struct type *convert_tagged(struct type_reader *reader, Dwarf_Die *entry)
{
    Dwarf_Die other = *entry;
    if (entry_follow(&other, DW_AT_signature))
        return convert(reader, &other);
    if (!dwarf_hasattr(entry, DW_AT_byte_size))
        return convert_declaration(reader, entry);
    bool has_typedef =
        type_is_nameless(entry) &&
        forest_find(&reader->entries, census_typedef_of(&reader->store->census, entry), &other);
    return convert_definition(reader, entry, has_typedef ? &other : entry);
}

static const struct type *convert_array(struct type_reader *reader, Dwarf_Die *entry)
{
    uint64_t counts[TYPE_DEPTH_LIMIT];
    size_t rank = 0;
    entry_each_child(child, entry) {
        if (rank == ARRAY_SIZE(counts))
            return NULL;
        if (dwarf_tag(child) == DW_TAG_subrange_type)
            counts[rank++] = type_dimension(child);
    }
    if (!rank)
        counts[rank++] = 0;
    const struct type *type = type_reader_type_of(reader, entry);
    while (type && rank)
        type = type_store_array(reader->store, type, counts[--rank]);
    return type;
}

static const struct type *convert_base(struct type_reader *reader, Dwarf_Die *entry)
{
    uint64_t encoding = entry_number(entry, DW_AT_encoding, 0);
    bool is_float = encoding == DW_ATE_float || encoding == DW_ATE_complex_float ||
                    encoding == DW_ATE_decimal_float;
    struct type_node draft = {{NULL, size_of(entry, 0), is_float ? TYPE_FLOAT : TYPE_INTEGER}};
    return keep_named(reader, entry, &draft, 0);
}

// A pointer to a member function also holds an adjustment for `this`.
static const struct type *convert_member_pointer(struct type_reader *reader, Dwarf_Die *entry)
{
    const struct type *member = type_reader_type_of(reader, entry);
    uint64_t size = pointer_size(entry) * (member && member->kind == TYPE_FUNCTION ? 2 : 1);
    return type_store_keep(reader->store,
                           &(struct type_node){{"(pointer to member)", size, TYPE_INTEGER}}, 0);
}

static const struct type *convert_anew(struct type_reader *reader, Dwarf_Die *entry)
{
    int tag = dwarf_tag(entry);
    const char *mark = type_pointer_mark(tag);
    if (mark)
        return type_store_pointer(reader->store, type_reader_type_of(reader, entry), mark,
                                  size_of(entry, pointer_size(entry)));
    if (type_is_qualifier(tag))
        return type_reader_type_of(reader, entry);
    if (type_is_aggregate(tag) || tag == DW_TAG_enumeration_type)
        return convert_tagged(reader, entry);
    switch (tag) {
    case DW_TAG_typedef:
        return convert_typedef(reader, entry);
    case DW_TAG_base_type:
        return convert_base(reader, entry);
    case DW_TAG_array_type:
        return convert_array(reader, entry);
    case DW_TAG_ptr_to_member_type:
        return convert_member_pointer(reader, entry);
    case DW_TAG_subroutine_type:
        return type_store_keep(reader->store,
                               &(struct type_node){{"(function)", 0, TYPE_FUNCTION},
                                                   .target = type_reader_type_of(reader, entry)},
                               0);
    default:
        return NULL;
    }
}

// An entry that is met again during its own conversion counts as void.
static const struct type *convert(struct type_reader *reader, Dwarf_Die *entry)
{
    entry_id key = entry_id_of(entry);
    uint32_t id = id_table_find(&reader->converted, &key);
    if (id != NO_ID)
        return reader->results.items[id];
    if (reader->depth >= TYPE_DEPTH_LIMIT) {
        type_store_note_damage(reader->store);
        return NULL;
    }
    id = id_table_intern(&reader->converted, &key);
    vec_push(&reader->results, NULL);
    reader->depth++;
    const struct type *type = convert_anew(reader, entry);
    reader->depth--;
    if (type && strlen(type->name) > 2 * TYPE_NAME_LIMIT) {
        type_store_note_damage(reader->store);
        type = NULL;
    }
    reader->results.items[id] = type;
    return type;
}

const struct type *type_reader_type_of(struct type_reader *reader, Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), &type)
               ? convert(reader, &type)
               : NULL;
}
