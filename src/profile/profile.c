#include "profile/profile.h"

#include "base/parallel.h"
#include "profile/feed.h"
#include "profile/merge.h"

struct ingestion {
    const struct profile *profile;
    struct window window;
    struct ingester ingesters[MAX_JOBS];
};

static void ingestion_deinit(struct ingestion *ingestion)
{
    window_deinit(&ingestion->window);
    array_each(ingester, ingestion->ingesters)
        ingester_deinit(ingester);
}

static struct error *ingest_one(void *context, size_t index, unsigned worker)
{
    struct ingestion *ingestion = context;
    return ingest_chunk(&ingestion->ingesters[worker], ingestion->profile,
                        &ingestion->window.chunks.items[index]);
}

static struct error *count_samples(struct profile *profile, const struct profile_request *request)
{
    AUTO(ingestion_deinit) struct ingestion ingestion = {.profile = profile};
    array_each(ingester, ingestion.ingesters)
        ingester->request = request;

    struct feed feed = {profile->recording, profile->timeline, profile->images, request->filter};
    do {
        TRY(feed_next(&feed, &ingestion.window));
        TRY(parallel_try(request->jobs, ingestion.window.chunks.count, ingest_one, &ingestion));
    } while (!ingestion.window.last);

    profile->totals = NEW_ARRAY(struct event_totals, profile->recording->events.count);
    merge_ingesters(profile, ingestion.ingesters, MAX_JOBS);
    return NULL;
}

static void resolve_places(struct profile *profile, enum place_depth depth, unsigned jobs)
{
    free(profile->places);
    profile->places = NEW_ARRAY(struct place, profile->locations.count);
    places_resolve(profile->images, profile->locations.items, profile->locations.count, depth, jobs,
                   profile->places);
}

// Drops the locations that `filter` turns away, and their tallies.
static void filter_places(struct profile *profile, const struct filter *filter)
{
    AUTO_FREE uint32_t *renumbered = NEW_ARRAY(uint32_t, profile->locations.count);
    uint32_t kept = 0;
    for (size_t i = 0; i < profile->locations.count; i++) {
        renumbered[i] = filter_keeps_place(filter, &profile->places[i]) ? kept++ : NO_ID;
        if (renumbered[i] != NO_ID)
            profile->locations.items[renumbered[i]] = profile->locations.items[i];
    }
    profile->locations.count = kept;

    kept = 0;
    vec_each(tally, &profile->tallies) {
        tally->location = renumbered[tally->location];
        if (tally->location != NO_ID)
            profile->tallies.items[kept++] = *tally;
    }
    profile->tallies.count = kept;
}

struct error *profile_load(struct profile *profile, struct recording *recording,
                           const struct profile_request *request)
{
    *profile = (struct profile){.recording = recording, .timeline = timeline_create(recording)};
    TRY(image_set_create(request->images, recording, request->jobs, request->notices,
                         &profile->images));
    TRY(count_samples(profile, request));

    // Each filter runs as soon as it can, so that what it drops is never looked up further.
    const struct filter *filter = request->filter;
    if (filter->dsos.strings.count) {
        resolve_places(profile, PLACE_IMAGE, request->jobs);
        filter_places(profile, &(struct filter){.dsos = filter->dsos});
    }
    if (filter_depth(filter) == PLACE_SYMBOL) {
        resolve_places(profile, PLACE_SYMBOL, request->jobs);
        filter_places(profile, filter);
    }
    resolve_places(profile, request->depth, request->jobs);

    vec_each(tally, &profile->tallies)
        weight_add(&profile->totals[tally->event].kept, tally->weight);
    return NULL;
}

void profile_deinit(struct profile *profile)
{
    if (profile->images)
        image_set_destroy(profile->images);
    timeline_destroy(profile->timeline);
    vec_deinit(&profile->tallies);
    vec_deinit(&profile->contexts);
    vec_deinit(&profile->locations);
    free(profile->places);
    free(profile->totals);
    *profile = (struct profile){0};
}
