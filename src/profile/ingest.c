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
    }
    return result;
}

static inline struct weight *find_tally(struct ingester *ingester, const struct tally_key *key)
{
    uint32_t id = id_table_intern(&ingester->tallies, key);
    if (unlikely(id == ingester->weights.count))
        vec_extend(&ingester->weights, 1);
    return &ingester->weights.items[id];
}

struct error *ingest_chunk(struct ingester *ingester, const struct profile *profile,
                           const struct chunk *chunk)
{
    if (!chunk->sample_count)
        return NULL;
    TRY(chunk_reader_load(&ingester->reader, profile->recording, chunk));
    vec_extend(&ingester->rejected, profile->recording->events.count - ingester->rejected.count);

    const struct time_filter *times = &ingester->request->filter->time;
    struct locator locator = locator_for(profile->timeline);
    struct circumstances now = {0};
    for (struct sample sample; chunk_reader_next_sample(&ingester->reader, &sample);) {
        if (!time_filter_keeps(times, sample.time))
            continue;
        if (locator_enter(&locator, &sample) || sample.event != now.event || sample.cpu != now.cpu)
            now = judge(ingester, &locator, &sample);

        struct weight weight = {1, sample.period};
        if (likely(now.verdict == KEPT)) {
            uint16_t mode = sample.misc & PERF_RECORD_MISC_CPUMODE_MASK;
            struct tally_key key = {locator_find(&locator, sample.ip, mode), now.context};
            weight_add(find_tally(ingester, &key), weight);
        } else if (now.verdict == REJECTED) {
            weight_add(&ingester->rejected.items[sample.event], weight);
        }
    }
    return TAKE(ingester->reader.error);
}

void ingester_deinit(struct ingester *ingester)
{
    chunk_reader_deinit(&ingester->reader);
    id_table_deinit(&ingester->contexts);
    id_table_deinit(&ingester->tallies);
    vec_deinit(&ingester->weights);
    vec_deinit(&ingester->rejected);
}
