#include "analysis/memory_profile.h"

#include "analysis/data_source.h"
#include "profile/filter.h"
#include "profile/locator.h"

#define KERNEL_HALF (UINT64_C(1) << 63)

struct tally_key {
    uint32_t context;
    uint32_t location;
    uint64_t source;
};

struct loader {
    struct memory_profile *memory;
    const struct profile_request *request;
    ID_TABLE(struct context) contexts;
    ID_TABLE(struct tally_key) tallies;
    struct locator locator;
    u32_vec accesses; // For each item of the batch; NO_ID if it does not count.
};

static void loader_deinit(struct loader *loader)
{
    id_table_deinit(&loader->contexts);
    id_table_deinit(&loader->tallies);
    vec_deinit(&loader->accesses);
}

static uint32_t context_of(struct loader *loader, const struct sample *sample)
{
    locator_enter(&loader->locator, sample);
    const struct task_state *task = &loader->locator.task;
    struct context context = {sample->event, sample->cpu, task->name,  task->pid,
                              task->process, task->tid,   task->thread};
    return id_table_intern(&loader->contexts, &context);
}

static void add_tally(struct loader *loader, const struct stream_item *item,
                      const struct sample_detail *detail, struct weight weight)
{
    struct memory_profile *memory = loader->memory;
    struct tally_key key = {context_of(loader, &item->sample), item->location, detail->data_source};
    uint32_t id = id_table_intern(&loader->tallies, &key);
    if (id == memory->tallies.count) {
        vec_push(&memory->profile.tallies,
                 (struct tally){item->sample.event, key.context, key.location, NO_ID});
        vec_push(&memory->tallies, (struct memory_tally){key.source});
        AUTO(arena_deinit) struct arena scratch = {0};
        memory->has_levels = memory->has_levels || data_source_level(key.source, &scratch);
    }
    weight_add(&memory->profile.tallies.items[id].weight, weight);
    weight_add(&memory->profile.totals[item->sample.event].kept, weight);
    memory->tallies.items[id].latency += detail->weight;
    memory->has_latency |= detail->weight != 0;
}

// The recorded data address, or else one computed from the registers. 0 if there is neither.
static uint64_t data_address(const struct sample *sample, const struct sample_detail *detail,
                             const struct access *access)
{
    if (sample->address)
        return sample->address;
    bool in_user = (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    const struct sample_registers *registers = in_user && detail->user_registers.abi
                                                   ? &detail->user_registers
                                                   : &detail->interrupt_registers;
    uint64_t address;
    return access_data_address(access, sample->ip, registers, &address) ? address : 0;
}

static struct weight weight_of(const struct recording *recording, const struct sample *sample,
                               const struct sample_detail *detail)
{
    const struct event_attr *attr = &recording->events.items[sample->event].attr;
    bool has_latency = attr->sample_type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT);
    return (struct weight){1, has_latency ? detail->weight ?: 1 : sample->period};
}

static struct error *add_sample(struct loader *loader, const struct stream_item *item, uint32_t id)
{
    struct memory_profile *memory = loader->memory;
    const struct sample *sample = &item->sample;
    const struct filter *filter = loader->request->filter;
    if (!filter_keeps_cpu(filter, sample->cpu) || !time_filter_keeps(&filter->time, sample->time))
        return NULL;
    struct sample_detail detail;
    TRY(sample_decode_detail(memory->stream.recording, sample, &detail));
    struct weight weight = weight_of(memory->stream.recording, sample, &detail);
    weight_add(&memory->profile.totals[sample->event].all, weight);
    if (id == NO_ID)
        return NULL;

    const struct access *access = &memory->accesses.answers.items[id].access;
    unsigned direction = data_source_direction(detail.data_source) ?: access->direction;
    if (!memory->directions || direction & memory->directions)
        add_tally(loader, item, &detail, weight);

    uint64_t address = data_address(sample, &detail, access);
    if (address && direction)
        shared_lines_add(&memory->shared,
                         (struct data_touch){address, address & KERNEL_HALF ? NO_ID : sample->pid,
                                             sample->tid, id, direction},
                         sample->time, timeline_name(memory->stream.timeline, item->name));
    return NULL;
}

static struct error *add_batch(struct loader *loader)
{
    struct memory_profile *memory = loader->memory;
    struct stream *stream = &memory->stream;
    loader->accesses.count = 0;
    const struct sample_judge *judge = loader->request->judge;
    for (size_t i = 0; i < stream->batch.count; i++) {
        const struct stream_item *item = stream->batch.items[i];
        bool keep = stream_keeps(stream, item);
        if (judge)
            TRY(judge->judge(judge->context, stream, i, &keep));
        const struct location *location = &stream->locations.keys.items[item->location];
        vec_push(&loader->accesses,
                 keep ? access_table_ask(&memory->accesses, item->sample.event, location) : NO_ID);
    }
    access_table_resolve(&memory->accesses, stream->request.jobs);

    loader->locator = locator_for(stream->timeline, stream->images);
    for (size_t i = 0; i < stream->batch.count; i++)
        TRY(add_sample(loader, stream->batch.items[i], loader->accesses.items[i]));
    return NULL;
}

struct error *memory_profile_load(struct memory_profile *memory, struct recording *recording,
                                  const struct profile_request *request)
{
    struct stream *stream = &memory->stream;
    struct stream_request wanted = {
        .locations = true,
        .needs.depth = PLACE_SYMBOL,
        .details = true,
        .unfiltered = true,
        .filter = request->filter,
        .images = request->images,
        .jobs = request->jobs,
        .notices = request->notices,
    };
    TRY(stream_init(stream, recording, &wanted));

    struct profile *profile = &memory->profile;
    *profile = (struct profile){recording, stream->timeline, stream->images,
                                .totals = NEW_ARRAY(struct event_totals, recording->events.count)};
    memory->accesses = (struct access_table){recording, stream->images, memory->corrects_skid};
    AUTO(loader_deinit) struct loader loader = {memory, request};
    do {
        TRY(stream_next(stream));
        TRY(add_batch(&loader));
    } while (!stream->ended);

    vec_append(&profile->contexts, loader.contexts.keys.items, loader.contexts.keys.count);
    vec_append(&profile->locations, stream->locations.keys.items, stream->locations.keys.count);
    profile->places = stream->places.items;
    shared_lines_finish(&memory->shared, &memory->accesses);
    if (memory->shared.list.count)
        access_table_find_lines(&memory->accesses, wanted.jobs);
    return NULL;
}

void memory_profile_deinit(struct memory_profile *memory)
{
    shared_lines_deinit(&memory->shared);
    access_table_deinit(&memory->accesses);
    vec_deinit(&memory->tallies);
    vec_deinit(&memory->profile.tallies);
    vec_deinit(&memory->profile.contexts);
    vec_deinit(&memory->profile.locations);
    free(memory->profile.totals);
    stream_deinit(&memory->stream);
}
