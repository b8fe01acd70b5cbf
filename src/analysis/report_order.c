#include "analysis/report_order.h"

#include "base/sort.h"

struct ordering {
    const struct report *report;
    const struct report_section *section;
};

// The greatest comes first.
static int compare_measures(const struct ordering *ordering, enum measure measure, uint32_t a,
                            uint32_t b)
{
    const struct measures *left = report_measures(ordering->section, a);
    const struct measures *right = report_measures(ordering->section, b);
    size_t events = ordering->section->events.count;
    uint64_t leading = ordering->report->options->leading_event;
    int order =
        leading < events ? COMPARE(right[leading].of[measure], left[leading].of[measure]) : 0;
    for (size_t event = 0; !order && event < events; event++)
        order = COMPARE(right[event].of[measure], left[event].of[measure]);
    return order;
}

// For two rows of one depth.
static int compare_rows(const void *left, const void *right, void *context)
{
    const struct ordering *ordering = context;
    const struct report *report = ordering->report;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    vec_each(field, &report->plan->order) {
        int order = 0;
        if (field->metric)
            order = compare_measures(ordering, field->metric->measure, a, b);
        else if (field->level < report_depth(ordering->section, a))
            order = strcmp(report_label(report, ordering->section, a, field->level)->text,
                           report_label(report, ordering->section, b, field->level)->text);
        if (order)
            return order;
    }
    return COMPARE(a, b);
}

// `by_parent` has each row as a value, and its parent as the key.
static void add_subtree(const struct ordering *ordering, const struct keyed *by_parent,
                        size_t count, uint32_t parent, u32_vec *shown)
{
    AUTO_VEC u32_vec children = {0};
    for (size_t i = count_up_to(by_parent, count, key, parent);
         i && by_parent[i - 1].key == parent;)
        vec_push(&children, (uint32_t)by_parent[--i].value);
    vec_sort_with(&children, compare_rows, ordering);
    vec_each(child, &children) {
        vec_push(shown, *child);
        add_subtree(ordering, by_parent, count, *child, shown);
    }
}

void report_order_rows(const struct report *report, struct report_section *section)
{
    struct ordering ordering = {report, section};
    size_t count = section->rows.keys.count;
    if (report->options->hierarchy) {
        AUTO_FREE struct keyed *by_parent = NEW_ARRAY(struct keyed, count);
        for (size_t row = 0; row < count; row++)
            by_parent[row] = (struct keyed){section->rows.keys.items[row].parent, row};
        sort_keyed(by_parent, count);
        add_subtree(&ordering, by_parent, count, 0, &section->shown);
        return;
    }
    for (uint32_t row = 0; row < count; row++)
        if (report_depth(section, row) == report->levels.count)
            vec_push(&section->shown, row);
    vec_sort_with(&section->shown, compare_rows, &ordering);
}
