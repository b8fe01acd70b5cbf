#include "record/echoes.h"

void echoes_note_birth(struct echoes *echoes, uint32_t tid, uint64_t time)
{
    uint32_t index = id_table_intern(&echoes->tids, &tid);
    if (index == echoes->births.count)
        vec_extend(&echoes->births, 1);
    echoes->births.items[index] = time;
}

bool echoes_is_repeat(struct echoes *echoes, const struct peeked_sample *sample)
{
    if (!sample->counter)
        return false;
    struct echo_source source = {sample->tid, sample->counter->event, sample->counter->cpu};
    struct echo_claim own = {sample->counter, sample->time};
    uint32_t index = id_table_intern(&echoes->sources, &source);
    if (index == echoes->claims.count)
        vec_push(&echoes->claims, own);

    struct echo_claim *claim = &echoes->claims.items[index];
    if (claim->counter == sample->counter)
        return false;
    uint32_t thread = id_table_find(&echoes->tids, &sample->tid);
    if (thread == NO_ID || echoes->births.items[thread] <= claim->time)
        return true;
    *claim = own;
    return false;
}

void echoes_deinit(struct echoes *echoes)
{
    id_table_deinit(&echoes->sources);
    id_table_deinit(&echoes->tids);
    vec_deinit(&echoes->claims);
    vec_deinit(&echoes->births);
}
