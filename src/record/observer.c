#include "record/observer.h"

#include "record/peek.h"

struct observer {
    const struct event_list *list;
    const struct counters *counters;
    struct observed observed;
};

struct observer *observer_create(const struct record_options *options,
                                 const struct event_list *list, uint32_t tracker,
                                 const struct counters *counters)
{
    (void)options, (void)tracker;
    return xmemdup(&(struct observer){list, counters}, sizeof(struct observer));
}

void observer_scan(struct observer *observer, struct buffer *records, size_t start)
{
    struct perf_event_header header;
    for (; start < records->count; start += header.size) {
        memcpy(&header, records->items + start, sizeof(header));
        observer->observed.samples += header.type == PERF_RECORD_SAMPLE;
    }
}

void observer_end_round(struct observer *observer)
{
    (void)observer;
}

const struct observed *observer_finish(struct observer *observer, struct feature_set *features)
{
    (void)features;
    return &observer->observed;
}

void observer_save(struct observer *observer)
{
    (void)observer;
}

void observer_destroy(struct observer *observer)
{
    free(observer);
}
