#include "view/script_page.h"

struct piece *script_page_task(struct script_page *page, const struct stream_item *item)
{
    const struct sample *sample = &item->sample;
    struct task_key key = {sample->pid,   sample->tid,
                           sample->cpu,   item->name,
                           sample->event, sample->misc & PERF_RECORD_MISC_CPUMODE_MASK};
    const struct task_key *keys = page->task_keys.keys.items;
    if (unlikely(!keys || memcmp(&keys[page->latest_task], &key, sizeof(key)) != 0)) {
        page->latest_task = id_table_intern(&page->task_keys, &key);
        if (page->latest_task == page->tasks.count)
            vec_extend(&page->tasks, 1);
    }
    return &page->tasks.items[page->latest_task];
}

void script_page_finish(struct script_page *page, struct piece *piece, size_t start)
{
    vec_reserve(&page->pieces, 0);
    *piece = (struct piece){start, (uint32_t)(page->pieces.count - start), true};
}

struct instruction_bytes script_page_instruction(struct script_page *page, uint32_t location)
{
    const struct stream *stream = &page->script->stream;
    struct image *image = stream_place(stream, location)->image;
    uint64_t offset = stream->locations.items[location].offset;
    return image ? *code_reader_instruction(&page->code, image, offset)
                 : (struct instruction_bytes){0};
}

void script_page_deinit(struct script_page *page)
{
    vec_deinit(&page->text);
    vec_deinit(&page->scratch);
    code_reader_deinit(&page->code);
    vec_deinit(&page->pieces);
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        array_each(places, page->places[kind])
            vec_deinit(places);
    id_table_deinit(&page->task_keys);
    vec_deinit(&page->tasks);
}
