#include "perfdata/tracepoints.h"

#include "perfdata/reader.h"

#include <event-parse.h>

#define TRACING_MAGIC "\027\010\104tracing"

struct tracepoints {
    struct tep_handle *parser;
    struct arena names;
    ID_TABLE(uint64_t) ids;
    VEC(struct tracepoint) formats;
};

static void add_format(struct tracepoints *tracepoints, const char *system, struct cursor text)
{
    // The last line, the print format, is a C expression that libtraceevent evaluates with too
    // little care for text from a stranger. The fields do not need it.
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
        vec_push(&format->fields, (struct tracepoint_field){field->name, (uint32_t)field->offset,
                                                            (uint32_t)field->size});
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

void tracepoints_destroy(struct tracepoints *tracepoints)
{
    if (!tracepoints)
        return;
    vec_each(format, &tracepoints->formats)
        vec_deinit(&format->fields);
    vec_deinit(&tracepoints->formats);
    id_table_deinit(&tracepoints->ids);
    arena_deinit(&tracepoints->names);
    tep_free(tracepoints->parser);
    free(tracepoints);
}
