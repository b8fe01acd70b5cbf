#include "perfdata/tracepoints.h"

#include "base/parse.h"
#include "perfdata/reader.h"

#include <event-parse.h>

#define TRACING_MAGIC "\027\010\104tracing"

struct tracepoints {
    struct tep_handle *parser;
    struct arena names;
    ID_TABLE(uint64_t) ids;
    VEC(struct tracepoint) formats;
    ID_TABLE(uint64_t) string_addresses;
    VEC(const char *) strings;
};

static struct tracepoint_field convert_field(const struct tep_format_field *field)
{
    bool is_array = field->flags & TEP_FIELD_IS_ARRAY;
    return (struct tracepoint_field){
        .name = field->name,
        .offset = (uint32_t)field->offset,
        .size = (uint32_t)field->size,
        .element_size = is_array ? field->elementsize ?: 1 : (uint32_t)field->size,
        .is_signed = field->flags & TEP_FIELD_IS_SIGNED,
        .is_pointer = field->flags & TEP_FIELD_IS_POINTER,
        .is_array = is_array,
        .is_text = is_array && strstr(field->type, "char") && !strstr(field->type, "unsigned"),
        .is_dynamic = field->flags & TEP_FIELD_IS_DYNAMIC,
        .is_relative = field->flags & TEP_FIELD_IS_RELATIVE,
    };
}

static void add_format(struct tracepoints *tracepoints, const char *system, struct cursor text)
{
    // The last line, the print format, is a C expression that libtraceevent evaluates with too
    // little care for text from a stranger. perfdata/trace_print.h reads it instead.
    static const char last_line[] = "\nprint fmt:";
    const uint8_t *end = text.left ? memmem(text.next, text.left, last_line, strlen(last_line)) : 0;
    if (!end)
        return;
    AUTO_FREE char *head = xformat("%.*s%s \"\"\n", (int)(end - text.next), text.next, last_line);
    struct tep_event *event = NULL;
    if (tep_parse_format(tracepoints->parser, &event, head, strlen(head), system) != 0 || !event ||
        !event->name)
        return;
    uint64_t id = (uint64_t)event->id;
    if (id_table_intern(&tracepoints->ids, &id) < tracepoints->formats.count)
        return;

    struct tracepoint *format = vec_extend(&tracepoints->formats, 1);
    format->name = arena_format(&tracepoints->names, "%s:%s", system, event->name);
    for (const struct tep_format_field *field = event->format.fields; field; field = field->next)
        vec_push(&format->fields, convert_field(field));
    for (const struct tep_format_field *field = event->format.common_fields; field;
         field = field->next)
        vec_push(&format->common_fields, convert_field(field));
    cursor_bytes(&text, (size_t)(end - text.next) + strlen(last_line));
    format->print_format = arena_copy(&tracepoints->names, (const char *)text.next, text.left);
    format->long_size = tep_get_long_size(tracepoints->parser) == 4 ? 4 : 8;
    format->set = tracepoints;
}

// Each line is like: 0xffffffff82a1c0de : "Start context switch"
static void add_constant_strings(struct tracepoints *tracepoints, struct cursor text)
{
    if (!text.left)
        return;
    char *rest = arena_copy(&tracepoints->names, (const char *)text.next, text.left);
    for (char *line; (line = next_line(&rest));) {
        uint64_t address = strtoull(line, NULL, 16);
        char *first = strchr(line, '"');
        char *last = strrchr(line, '"');
        if (first != last && id_table_intern(&tracepoints->string_addresses, &address) ==
                                 tracepoints->strings.count) {
            *last = '\0';
            vec_push(&tracepoints->strings, first + 1);
        }
    }
}

static void add_system(struct tracepoints *tracepoints, const char *system, struct cursor *data)
{
    for (uint32_t count = cursor_u32(data); count && !data->failed; count--)
        add_format(tracepoints, system, cursor_slice(data, cursor_u64(data)));
}

// Takes what can be understood: a missing format costs only a name or a list of fields.
static void parse_tracing_data(struct tracepoints *tracepoints, struct cursor data)
{
    const uint8_t *magic = cursor_bytes(&data, strlen(TRACING_MAGIC));
    if (!magic || memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)) != 0)
        return;
    cursor_string(&data); // The version.
    bool big_endian = cursor_u8(&data);
    data.swap = big_endian != tep_is_bigendian();
    tep_set_file_bigendian(tracepoints->parser, big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
    tep_set_long_size(tracepoints->parser, cursor_u8(&data));
    cursor_u32(&data); // The page size.

    // The formats of the ring buffer's page and event headers.
    for (int i = 0; i < 2; i++) {
        cursor_string(&data);
        cursor_bytes(&data, cursor_u64(&data));
    }
    add_system(tracepoints, "ftrace", &data);
    for (uint32_t count = cursor_u32(&data); count && !data.failed; count--)
        add_system(tracepoints, cursor_string(&data), &data);
    cursor_bytes(&data, cursor_u32(&data)); // The kernel's symbols, which writers now leave out.
    add_constant_strings(tracepoints, cursor_slice(&data, cursor_u32(&data)));
}

const struct tracepoint *recording_tracepoint(const struct recording *recording, uint32_t event)
{
    const struct event_attr *attr = &recording->events.items[event].attr;
    struct cursor data;
    if (attr->type != PERF_TYPE_TRACEPOINT ||
        !recording_feature(recording, FEATURE_TRACING_DATA, &data))
        return NULL;
    struct tracepoints *tracepoints = recording->reader->tracepoints;
    if (!tracepoints) {
        tracepoints = recording->reader->tracepoints = NEW(struct tracepoints);
        tep_set_loglevel(TEP_LOG_NONE);
        tracepoints->parser = must_exist(tep_alloc());
        parse_tracing_data(tracepoints, data);
    }
    uint32_t index = id_table_find(&tracepoints->ids, &attr->config);
    return index == NO_ID ? NULL : &tracepoints->formats.items[index];
}

const struct tracepoint_field *tracepoint_find_field(const struct tracepoint *tracepoint,
                                                     const char *name)
{
    vec_each(field, &tracepoint->fields)
        if (equals(field->name, name))
            return field;
    vec_each(field, &tracepoint->common_fields)
        if (equals(field->name, name))
            return field;
    return NULL;
}

struct cursor tracepoint_bytes(const struct tracepoint_field *field, struct cursor raw)
{
    struct cursor rest = raw;
    cursor_bytes(&rest, field->offset);
    // An array of no stated size ends the record.
    if (!field->is_dynamic)
        return field->size ? cursor_slice(&rest, field->size) : rest;
    uint32_t extent = cursor_u32(&rest);
    if (field->is_relative)
        raw = rest;
    cursor_bytes(&raw, extent & UINT16_MAX);
    return cursor_slice(&raw, extent >> 16);
}

uint64_t tracepoint_number(const struct tracepoint_field *field, struct cursor raw, uint64_t index)
{
    struct cursor bytes = tracepoint_bytes(field, raw);
    cursor_array(&bytes, index, field->element_size);
    uint64_t value = cursor_unsigned(&bytes, field->element_size);
    return bytes.failed ? 0 : narrow_integer(value, field->element_size, field->is_signed);
}

const char *tracepoint_constant_string(const struct tracepoint *tracepoint, uint64_t address)
{
    if (!tracepoint->set)
        return NULL;
    uint32_t index = id_table_find(&tracepoint->set->string_addresses, &address);
    return index == NO_ID ? NULL : tracepoint->set->strings.items[index];
}

void tracepoints_destroy(struct tracepoints *tracepoints)
{
    if (!tracepoints)
        return;
    vec_each(format, &tracepoints->formats) {
        vec_deinit(&format->fields);
        vec_deinit(&format->common_fields);
    }
    id_table_deinit(&tracepoints->string_addresses);
    vec_deinit(&tracepoints->strings);
    vec_deinit(&tracepoints->formats);
    id_table_deinit(&tracepoints->ids);
    arena_deinit(&tracepoints->names);
    tep_free(tracepoints->parser);
    free(tracepoints);
}
