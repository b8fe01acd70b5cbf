#include "profile/stack_tally.h"

#include <inttypes.h>

void stack_tally_add(struct stack_tally *sum, const struct stack_tally *more)
{
    for (size_t end = 0; end < STACK_END_COUNT; end++)
        sum->counts[end] += more->counts[end];
}

void stack_tally_explain(const struct stack_tally *tally, struct image_set *images,
                         struct notices *notices)
{
    (void)images;
    if (tally->counts[STACK_TOO_DEEP])
        notices_add(notices, "%" PRIu64 " stacks are deeper than --max-stack",
                    tally->counts[STACK_TOO_DEEP]);
}

void stack_tally_deinit(struct stack_tally *tally)
{
    *tally = (struct stack_tally){0};
}
