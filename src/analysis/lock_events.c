#include "analysis/lock_events.h"

#include "analysis/lock_kernel.h"
#include "analysis/lock_pairs.h"
#include "base/parse.h"
#include "perfdata/tracepoints.h"

#include <inttypes.h>

#define DEEPEST_STACK 1024

// What one of the recording's events is, and where its fields lie.
struct event_role {
    enum {
        ROLE_NONE,
        ROLE_BEGIN,
        ROLE_END
    } kind;
    struct tracepoint_field lock, flags;
};

// Begins that agree in all this have the same key, so only the first has its stack walked.
struct site {
    uint64_t chain; // A hash of the recorded call chain.
    uint64_t lock;
    uint64_t since; // When the thread's name or mappings last changed.
    uint32_t tid;
    uint32_t flags;
};

struct reader {
    struct lock_waits *waits;
    struct stream *stream;
    const struct sample_judge *judge;
    struct lock_pairs pairs;
    struct walker walker;
    VEC(struct event_role) roles; // By event.
    ID_TABLE(struct site) sites;
    u32_vec site_keys;
    struct task_state tasks[64]; // By the low bits of the thread's id. They last for a batch.
};

static bool find_field(const struct tracepoint *tracepoint, const char *name,
                       struct tracepoint_field *found)
{
    vec_each(field, &tracepoint->fields) {
        if (equals(field->name, name)) {
            *found = *field;
            return true;
        }
    }
    return false;
}

static struct error *find_role(const struct recording *recording, uint32_t index,
                               struct event_role *role)
{
    const struct event *event = &recording->events.items[index];
    const struct tracepoint *tracepoint = recording_tracepoint(recording, index);
    const char *name = tracepoint ? tracepoint->name : event->name;
    if (equals(name, "lock:contention_begin"))
        role->kind = ROLE_BEGIN;
    else if (equals(name, "lock:contention_end"))
        role->kind = ROLE_END;
    else
        return NULL;

    if (!tracepoint || !find_field(tracepoint, "lock_addr", &role->lock) ||
        (role->kind == ROLE_BEGIN && !find_field(tracepoint, "flags", &role->flags)))
        return error_create("%s lacks the format of %s, so its fields cannot be read",
                            recording->path, name);
    uint64_t needed = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW;
    if ((event->attr.sample_type & needed) != needed)
        return error_create("%s has %s without its thread, time or fields; record with 'singe lock "
                            "record'",
                            recording->path, name);
    return NULL;
}

// A pipe may declare events late, so this follows each batch.
static struct error *find_roles(struct reader *reader)
{
    const struct recording *recording = reader->stream->recording;
    for (size_t i = reader->roles.count; i < recording->events.count; i++)
        TRY(find_role(recording, (uint32_t)i, vec_extend(&reader->roles, 1)));
    unsigned kinds = 0;
    vec_each(role, &reader->roles)
        kinds |= role->kind;
    if (kinds != (ROLE_BEGIN | ROLE_END))
        return error_create("%s does not have both lock:contention_begin and lock:contention_end; "
                            "record with 'singe lock record'",
                            recording->path);
    return NULL;
}

static inline uint64_t read_field(struct cursor raw, const struct tracepoint_field *field,
                                  bool *failed)
{
    cursor_bytes(&raw, field->offset);
    uint64_t value = cursor_unsigned(&raw, field->size);
    *failed |= raw.failed;
    return value;
}

static struct error *walk_to_key(struct reader *reader, const struct stream_item *item,
                                 const struct lock_event *event, uint32_t *id)
{
    struct lock_waits *waits = reader->waits;
    struct stream *stream = reader->stream;
    struct locator locator = locator_for(stream->timeline, stream->images);
    locator_enter(&locator, &item->sample);
    struct walker *walker = &reader->walker;
    TRY(walker_walk(walker, &locator, &item->sample));
    uint32_t stack = NO_ID;
    for (size_t i = walker->frames.count; i--;)
        stack = lock_waits_stack(waits, stack, walker->frames.items[i].location,
                                 walker->frames.items[i].address);

    struct lock lock = {event->lock, .image = NO_ID, .pid = NO_ID, .label = NO_ID};
    struct wait_key key = {
        .lock = id_table_intern(&waits->locks, &lock),
        .type = lock_type_of_flags(event->flags),
        .waiter = {lock_waits_thread(waits, item->sample.pid, item->sample.tid,
                                     timeline_name(stream->timeline, item->name)),
                   stack},
        .owner = NO_PARTY,
    };
    const struct wait_times *times = lock_waits_times(waits, &key);
    *id = (uint32_t)(times - waits->times.items);
    return NULL;
}

static struct error *find_key(struct reader *reader, const struct stream_item *item,
                              const struct sample_detail *detail, const struct lock_event *event,
                              uint32_t *key)
{
    if (detail->stack_capacity || detail->branches.left) // The chain is not the whole stack.
        return walk_to_key(reader, item, event, key);

    const struct sample *sample = &item->sample;
    struct task_state *task = &reader->tasks[sample->tid % ARRAY_SIZE(reader->tasks)];
    if (unlikely(!task_state_covers(task, sample->pid, sample->tid, sample->time)))
        *task = timeline_find(reader->stream->timeline, sample->pid, sample->tid, sample->time);
    struct site site = {XXH3_64bits(detail->callchain.next, detail->callchain.left), event->lock,
                        task->since, event->tid, event->flags};
    uint32_t id = id_table_intern(&reader->sites, &site);
    if (unlikely(id == reader->site_keys.count))
        TRY(walk_to_key(reader, item, event, vec_extend(&reader->site_keys, 1)));
    *key = reader->site_keys.items[id];
    return NULL;
}

static struct error *add_sample(struct reader *reader, size_t index)
{
    const struct stream_item *item = reader->stream->batch.items[index];
    const struct recording *recording = reader->stream->recording;
    const struct sample *sample = &item->sample;
    const struct event_role *role = &reader->roles.items[sample->event];
    bool is_kept = item->is_selected || role->kind == ROLE_END;
    if (reader->judge)
        TRY(reader->judge->judge(reader->judge->context, reader->stream, index, &is_kept));
    if (role->kind == ROLE_NONE)
        return NULL;
    struct sample_detail detail;
    TRY(sample_decode_detail(recording, sample, &detail));
    bool failed = false;
    struct lock_event event = {
        .time = sample->time,
        .lock = read_field(detail.raw, &role->lock, &failed),
        .flags =
            role->kind == ROLE_BEGIN ? (uint32_t)read_field(detail.raw, &role->flags, &failed) : 0,
        .tid = sample->tid,
        .cpu = sample->cpu,
    };
    if (unlikely(failed))
        return error_create("%s: corrupt: the lock event at time %" PRIu64 " lacks its fields",
                            recording->path, sample->time);

    if (role->kind == ROLE_END) {
        lock_pairs_end(&reader->pairs, &event, is_kept, item->is_selected);
        return NULL;
    }
    struct open_wait *wait = lock_pairs_begin(&reader->pairs, &event);
    return wait && is_kept ? find_key(reader, item, &detail, &event, &wait->key) : NULL;
}

static struct error *add_batch(struct reader *reader)
{
    array_each(task, reader->tasks)
        *task = (struct task_state){.since = 1}; // Covers no time at all.
    for (size_t i = 0; i < reader->stream->batch.count; i++) {
        const struct stream_item *item = reader->stream->batch.items[i];
        if (item->type == PERF_RECORD_SAMPLE)
            TRY(add_sample(reader, i));
        else if (item->type == PERF_RECORD_LOST)
            lock_pairs_lose(&reader->pairs, item->sample.cpu);
    }
    return NULL;
}

static void reader_deinit(struct reader *reader)
{
    lock_pairs_deinit(&reader->pairs);
    walker_deinit(&reader->walker);
    vec_deinit(&reader->roles);
    id_table_deinit(&reader->sites);
    vec_deinit(&reader->site_keys);
}

void lock_events_extend_request(struct stream_request *request)
{
    request->details = true;
    request->unfiltered =
        true; // A wait may end at a time, or on a CPU, that the filter turns away.
    request->sideband |= 1 << PERF_RECORD_LOST;
}

struct error *lock_events_read(struct lock_waits *waits, struct stream *stream,
                               const struct sample_judge *judge)
{
    waits->domain = &kernel_lock_domain;
    waits->images = stream->images;
    AUTO(reader_deinit)
    struct reader reader = {
        waits, stream, judge, {waits}, {stream->recording, stream->images, DEEPEST_STACK}};
    while (!stream->ended) {
        TRY(stream_next(stream));
        if (stream->batch.count || stream->ended)
            TRY(find_roles(&reader));
        TRY(add_batch(&reader));
    }
    lock_pairs_finish(&reader.pairs);
    waits->gaps[GAP_LOST] = stream->recording->lost_samples;
    return NULL;
}
