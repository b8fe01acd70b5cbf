#include "profile/merge.h"

#include "base/sort.h"

// A worker's tally, with the profile's number for its context.
struct entry {
    struct location location;
    uint32_t context;
    struct weight weight;
};

typedef VEC(struct entry) entry_vec;

static int compare_contexts(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct context));
}

static void merge_contexts(struct profile *profile, const struct ingester *ingesters, size_t count)
{
    for (const struct ingester *ingester = ingesters; ingester < ingesters + count; ingester++)
        vec_append(&profile->contexts, ingester->contexts.keys.items,
                   ingester->contexts.keys.count);
    vec_sort(&profile->contexts, compare_contexts);

    size_t distinct = 0;
    vec_each(context, &profile->contexts)
        if (!distinct || compare_contexts(context, &profile->contexts.items[distinct - 1]) != 0)
            profile->contexts.items[distinct++] = *context;
    profile->contexts.count = distinct;
}

static void gather_entries(const struct profile *profile, const struct ingester *ingester,
                           entry_vec *entries)
{
    AUTO_VEC u32_vec renumbered = {0};
    vec_each(context, &ingester->contexts.keys) {
        const struct context *merged =
            bsearch(context, profile->contexts.items, profile->contexts.count, sizeof(*context),
                    compare_contexts);
        vec_push(&renumbered, (uint32_t)(merged - profile->contexts.items));
    }
    vec_reserve(entries, ingester->weights.count);
    for (size_t i = 0; i < ingester->weights.count; i++) {
        const struct tally_key *key = &ingester->tallies.keys.items[i];
        vec_push(entries, (struct entry){key->location, renumbered.items[key->context],
                                         ingester->weights.items[i]});
    }
}

// The indexes of `entries` by image, offset, mode and context: stable sorts, the least key first.
static struct keyed *order_entries(const entry_vec *entries)
{
    struct keyed *order = NEW_ARRAY(struct keyed, entries->count);
    for (size_t i = 0; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        order[i] = (struct keyed){(uint64_t)entry->location.mode << 32 | entry->context, i};
    }
    sort_keyed(order, entries->count);
    for (size_t i = 0; i < entries->count; i++)
        order[i].key = entries->items[order[i].value].location.offset;
    sort_keyed(order, entries->count);
    for (size_t i = 0; i < entries->count; i++)
        order[i].key = entries->items[order[i].value].location.image;
    sort_keyed(order, entries->count);
    return order;
}

static void add_entry(struct profile *profile, const struct entry *entry)
{
    bool new_location =
        !profile->locations.count ||
        memcmp(vec_last(&profile->locations), &entry->location, sizeof(entry->location)) != 0;
    if (new_location)
        vec_push(&profile->locations, entry->location);

    uint32_t event = profile->contexts.items[entry->context].event;
    if (new_location || vec_last(&profile->tallies)->context != entry->context)
        vec_push(&profile->tallies,
                 (struct tally){.event = event,
                                .context = entry->context,
                                .location = (uint32_t)profile->locations.count - 1});
    weight_add(&vec_last(&profile->tallies)->weight, entry->weight);
    weight_add(&profile->totals[event].all, entry->weight);
}

void merge_ingesters(struct profile *profile, const struct ingester *ingesters, size_t count)
{
    merge_contexts(profile, ingesters, count);

    AUTO_VEC entry_vec entries = {0};
    for (const struct ingester *ingester = ingesters; ingester < ingesters + count; ingester++) {
        gather_entries(profile, ingester, &entries);
        for (size_t event = 0; event < ingester->rejected.count; event++)
            weight_add(&profile->totals[event].all, ingester->rejected.items[event]);
    }
    AUTO_FREE struct keyed *order = order_entries(&entries);
    for (size_t i = 0; i < entries.count; i++)
        add_entry(profile, &entries.items[order[i].value]);
}
