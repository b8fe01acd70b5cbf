#include "analysis/report.h"

#include "analysis/report_order.h"

// Where an event's counts go.
struct seat {
    uint32_t section;
    uint32_t column;
};

static bool has_groups(const struct recording *recording)
{
    vec_each(event, &recording->events)
        if (event->group_size > 1)
            return true;
    return false;
}

// The event that stands for the section that `event` belongs to.
static uint32_t head_of(const struct recording *recording, enum grouping grouping, uint32_t event)
{
    if (grouping == GROUP_NONE)
        return event;
    return grouping == GROUP_ALL ? 0 : recording->events.items[event].leader;
}

static struct seat *seat_events(struct report *report)
{
    const struct recording *recording = report->profile->recording;
    const struct event_totals *totals = report->profile->totals;
    uint32_t count = (uint32_t)recording->events.count;
    enum grouping grouping = report->options->grouping;
    if (grouping == GROUP_ALL && has_groups(recording))
        grouping = GROUP_AS_RECORDED;

    struct seat *seats = NEW_ARRAY(struct seat, count);
    for (uint32_t event = 0; event < count;) {
        uint32_t head = head_of(recording, grouping, event);
        struct report_section section = {0};
        uint64_t samples = 0;
        for (; event < count && head_of(recording, grouping, event) == head; event++) {
            if (event_is_dummy(&recording->events.items[event]) && !totals[event].all.samples)
                continue;
            seats[event] =
                (struct seat){(uint32_t)report->sections.count, (uint32_t)section.events.count};
            vec_push(&section.events, event);
            samples += totals[event].all.samples;
        }
        section.is_recorded_group = grouping == GROUP_AS_RECORDED && section.events.count > 1;
        if (samples)
            vec_push(&report->sections, section);
        else
            vec_deinit(&section.events);
    }
    return seats;
}

static uint32_t find_label(struct report *report, unsigned level, const struct subject *subject)
{
    struct report_level *values = &report->levels.items[level];
    struct identity identity = report->plan->keys.items[level]->identify(&report->scope, subject);
    uint32_t label = id_table_intern(&values->identities, &identity);
    if (label == values->examples.count)
        vec_push(&values->examples, *subject);
    return label;
}

static uint32_t find_row(struct report_section *section, uint32_t parent, uint32_t label)
{
    uint32_t row = id_table_intern(&section->rows, (&(struct report_row){parent, label}));
    if (row * section->events.count == section->measures.count)
        vec_extend(&section->measures, section->events.count);
    return row;
}

static void add_tally(struct report *report, struct seat seat, const struct tally *tally)
{
    const struct profile *profile = report->profile;
    struct report_section *section = &report->sections.items[seat.section];
    struct subject subject = {&profile->contexts.items[tally->context],
                              &profile->locations.items[tally->location],
                              &profile->places[tally->location]};

    uint32_t row = find_row(section, NO_ID, NO_ID);
    for (unsigned level = 0; level < report->levels.count; level++)
        row = find_row(section, row, find_label(report, level, &subject));

    for (; row != NO_ID; row = section->rows.keys.items[row].parent) {
        uint64_t *sums = section->measures.items[row * section->events.count + seat.column].of;
        sums[MEASURE_SAMPLES] += tally->weight.samples;
        sums[MEASURE_PERIOD] += tally->weight.period;
        if (subject.location->mode == PERF_RECORD_MISC_KERNEL)
            sums[MEASURE_KERNEL_PERIOD] += tally->weight.period;
        else if (subject.location->mode == PERF_RECORD_MISC_USER)
            sums[MEASURE_USER_PERIOD] += tally->weight.period;
    }
}

static void describe_levels(struct report *report)
{
    source_names_finish(&report->scope.sources);
    for (size_t i = 0; i < report->levels.count; i++) {
        struct report_level *level = &report->levels.items[i];
        vec_each(example, &level->examples)
            vec_push(&level->labels,
                     report->plan->keys.items[i]->describe(&report->scope, example));
    }
}

void report_build(struct report *report, const struct profile *profile,
                  const struct report_plan *plan, const struct report_options *options)
{
    *report = (struct report){
        .profile = profile,
        .plan = plan,
        .options = options,
        .scope = {profile, options->full_source_paths, options->verbose},
    };
    vec_extend(&report->levels, plan->keys.count);

    AUTO_FREE struct seat *seats = seat_events(report);
    vec_each(tally, &profile->tallies)
        add_tally(report, seats[tally->event], tally);
    describe_levels(report);
    vec_each(section, &report->sections)
        report_order_rows(report, section);
}

unsigned report_depth(const struct report_section *section, uint32_t row)
{
    unsigned depth = 0;
    while ((row = section->rows.keys.items[row].parent) != NO_ID)
        depth++;
    return depth;
}

const struct label *report_label(const struct report *report, const struct report_section *section,
                                 uint32_t row, unsigned level)
{
    for (unsigned depth = report_depth(section, row); depth > level + 1; depth--)
        row = section->rows.keys.items[row].parent;
    return &report->levels.items[level].labels.items[section->rows.keys.items[row].label];
}

void report_deinit(struct report *report)
{
    vec_each(section, &report->sections) {
        vec_deinit(&section->events);
        id_table_deinit(&section->rows);
        vec_deinit(&section->measures);
        vec_deinit(&section->shown);
    }
    vec_deinit(&report->sections);
    vec_each(level, &report->levels) {
        id_table_deinit(&level->identities);
        vec_deinit(&level->examples);
        vec_deinit(&level->labels);
    }
    vec_deinit(&report->levels);
    key_scope_deinit(&report->scope);
}
