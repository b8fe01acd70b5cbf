#include "code/reader.h"

#define PAGE (16 * KIB)

static const struct buffer *page_at(struct code_reader *reader, struct image *image, uint64_t start)
{
    uint32_t id = id_table_intern(&reader->page_ids, (&(struct code_spot){image, start}));
    if (id == reader->pages.count)
        image_read_file(image, start, PAGE, vec_extend(&reader->pages, 1));
    return &reader->pages.items[id];
}

static size_t copy_from_file(struct code_reader *reader, struct image *image, uint64_t offset,
                             uint8_t *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        uint64_t into_page = (offset + done) % PAGE;
        const struct buffer *page = page_at(reader, image, offset + done - into_page);
        if (into_page >= page->count)
            break;
        size_t part = MIN(size - done, page->count - into_page);
        memcpy(bytes + done, page->items + into_page, part);
        done += part;
    }
    return done;
}

// The code of a kernel or a JIT may stop where a function does.
static size_t copy_from_function(struct image *image, uint64_t offset, uint8_t *bytes, size_t size)
{
    uint64_t address = image_address(image, offset);
    AUTO_BUFFER struct buffer code = {0};
    if (!succeeded(image_read_code(image, address, size, &code))) {
        const struct symbol *symbol = image_find_symbol(image, address);
        if (!symbol || symbol->end - address >= size ||
            !succeeded(image_read_code(image, address, symbol->end - address, &code)))
            return 0;
    }
    if (code.count)
        memcpy(bytes, code.items, code.count);
    return code.count;
}

size_t code_reader_copy(struct code_reader *reader, struct image *image, uint64_t offset,
                        uint8_t *bytes, size_t size)
{
    enum mapped_kind kind = image_mapped_file(image)->kind;
    return kind == MAPPED_FILE || kind == MAPPED_VDSO
               ? copy_from_file(reader, image, offset, bytes, size)
               : copy_from_function(image, offset, bytes, size);
}

static struct decoder *decoder_for(struct code_reader *reader, uint16_t machine)
{
    if (machine != reader->machine) {
        decoder_destroyp(&reader->decoder);
        reader->decoder = NULL;
        reader->machine = machine;
        error_destroy(decoder_create(machine, SYNTAX_ATT, &reader->decoder));
    }
    return reader->decoder;
}

static struct instruction_bytes read_instruction(struct code_reader *reader, struct image *image,
                                                 uint64_t offset)
{
    struct instruction_bytes result = {0};
    size_t size = code_reader_copy(reader, image, offset, result.bytes, sizeof(result.bytes));
    struct decoder *decoder = size ? decoder_for(reader, image_machine(image)) : NULL;
    if (!decoder)
        return result;
    AUTO_BUFFER struct buffer text = {0};
    struct instruction instruction = decoder_decode(decoder, result.bytes, size, offset, &text);
    result.size = instruction.flow == FLOW_UNKNOWN ? 0 : instruction.size;
    return result;
}

const struct instruction_bytes *code_reader_instruction(struct code_reader *reader,
                                                        struct image *image, uint64_t offset)
{
    uint32_t id = id_table_intern(&reader->instruction_ids, (&(struct code_spot){image, offset}));
    if (id == reader->instructions.count)
        vec_push(&reader->instructions, read_instruction(reader, image, offset));
    return &reader->instructions.items[id];
}

void code_reader_deinit(struct code_reader *reader)
{
    id_table_deinit(&reader->page_ids);
    vec_each(page, &reader->pages)
        vec_deinit(page);
    vec_deinit(&reader->pages);
    id_table_deinit(&reader->instruction_ids);
    vec_deinit(&reader->instructions);
    decoder_destroyp(&reader->decoder);
}
