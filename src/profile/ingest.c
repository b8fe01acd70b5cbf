#include "profile/ingest.h"

#include "profile/filter.h"

// What the filters make of a thread, an event and a CPU.
enum verdict {
    KEPT,
    REJECTED, // Counted in the total alone.
    IGNORED,
};

struct circumstances {
    uint32_t event;
    uint32_t cpu;
    enum verdict verdict;
    uint32_t context; // If kept.
    bool has_stack;
};

static struct context context_of(const struct sample *sample, const struct task_state *task,
                                 unsigned distinctions)
{
    // A thread without a name goes by its id.
    if (distinctions & BY_NAME && task->name == NO_ID)
        distinctions |= BY_THREAD;
    return (struct context){
        .event = sample->event,
        .cpu = distinctions & BY_CPU ? sample->cpu : NO_ID,
        .name = distinctions & BY_NAME ? task->name : NO_ID,
        .pid = distinctions & BY_PROCESS ? task->pid : NO_ID,
        .process = distinctions & BY_PROCESS ? task->process : NO_ID,
        .tid = distinctions & BY_THREAD ? task->tid : NO_ID,
        .thread = distinctions & BY_THREAD ? task->thread : NO_ID,
    };
}

static struct circumstances judge(struct ingester *ingester, const struct locator *locator,
                                  const struct sample *sample)
{
    const struct filter *filter = ingester->request->filter;
    const char *comm = timeline_name(locator->timeline, locator->task.name);
    struct circumstances result = {.event = sample->event, .cpu = sample->cpu};
    if (!filter_keeps_cpu(filter, sample->cpu)) {
        result.verdict = IGNORED;
    } else if (!filter_keeps_task(filter, sample->pid, sample->tid, comm)) {
        result.verdict = REJECTED;
    } else {
        struct context context =
            context_of(sample, &locator->task, ingester->request->distinctions);
        result.context = id_table_intern(&ingester->contexts, &context);
        result.has_stack =
            ingester->request->max_stack &&
            event_has_stacks(&ingester->profile->recording->events.items[sample->layout]);
    }
    return result;
}

static uint32_t intern_node(struct ingester *ingester, uint32_t parent, uint32_t key)
{
    return id_table_intern(&ingester->stacks, (&(struct tree_node){parent, key}));
}

// A stack mostly has the outer frames of the one before it, and those need no search.
static uint32_t intern_stack(struct ingester *ingester, uint32_t context)
{
    uint32_t node = intern_node(ingester, NO_ID, context);
    size_t known = node == ingester->latest_root ? ingester->latest.count : 0;
    ingester->latest_root = node;

    const struct frame *frames = ingester->walker.frames.items;
    size_t count = ingester->walker.frames.count;
    size_t shared = 0;
    for (; shared < MIN(known, count); shared++) {
        const struct known_frame *old = &ingester->latest.items[shared];
        if (!location_equals(&old->location, &frames[count - 1 - shared].location))
            break;
        node = old->node;
    }
    ingester->latest.count = shared;
    for (size_t i = count - shared; i-- > 0;) {
        const struct location *location = &frames[i].location;
        node = intern_node(ingester, node, id_table_intern(&ingester->locations, location));
        vec_push(&ingester->latest, (struct known_frame){*location, node});
    }
    return node;
}

static inline struct error *count_sample(struct ingester *ingester, struct locator *locator,
                                         const struct circumstances *now,
                                         const struct sample *sample)
{
    uint16_t mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    struct tally_key key = {locator_find(locator, sample->ip, mode), now->context, NO_ID};
    if (now->has_stack) {
        TRY(walker_walk(&ingester->walker, locator, sample));
        key.stack = intern_stack(ingester, now->context);
    }
    uint32_t id = id_table_intern(&ingester->tallies, &key);
    if (unlikely(id == ingester->weights.count))
        vec_extend(&ingester->weights, 1);
    weight_add(&ingester->weights.items[id], (struct weight){1, sample->period});
    return NULL;
}

void ingester_init(struct ingester *ingester, const struct profile *profile,
                   const struct profile_request *request)
{
    *ingester = (struct ingester){
        .request = request,
        .profile = profile,
        .walker = {profile->recording, profile->images, request->max_stack},
    };
}

struct error *ingest_chunk(struct ingester *ingester, const struct chunk *chunk)
{
    if (!chunk->sample_count)
        return NULL;
    const struct recording *recording = ingester->profile->recording;
    TRY(chunk_reader_load(&ingester->reader, recording, chunk));
    vec_extend(&ingester->rejected, recording->events.count - ingester->rejected.count);

    const struct time_filter *times = &ingester->request->filter->time;
    struct locator locator = locator_for(ingester->profile->timeline);
    struct circumstances now = {0};
    for (struct sample sample; chunk_reader_next_sample(&ingester->reader, &sample);) {
        if (!time_filter_keeps(times, sample.time))
            continue;
        if (locator_enter(&locator, &sample) || sample.event != now.event || sample.cpu != now.cpu)
            now = judge(ingester, &locator, &sample);
        if (likely(now.verdict == KEPT))
            TRY(count_sample(ingester, &locator, &now, &sample));
        else if (now.verdict == REJECTED)
            weight_add(&ingester->rejected.items[sample.event], (struct weight){1, sample.period});
    }
    return TAKE(ingester->reader.error);
}

void ingester_deinit(struct ingester *ingester)
{
    chunk_reader_deinit(&ingester->reader);
    walker_deinit(&ingester->walker);
    id_table_deinit(&ingester->contexts);
    id_table_deinit(&ingester->locations);
    id_table_deinit(&ingester->stacks);
    id_table_deinit(&ingester->tallies);
    vec_deinit(&ingester->weights);
    vec_deinit(&ingester->rejected);
    vec_deinit(&ingester->latest);
}
