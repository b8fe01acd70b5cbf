#include "dwarf/readers.h"

#include "base/file.h"
#include "base/parallel.h"

struct readers {
    struct debug_elf *file;
    const struct debug_info_options *options;

    struct once prepared;
    struct debug_elf *alt; // NULL if there is none, or it is missing.

    pthread_mutex_t lock;
    struct reader *idle;
};

struct readers *readers_create(struct debug_elf *file, const struct debug_info_options *options)
{
    struct readers *readers = NEW(struct readers);
    *readers = (struct readers){file, options, .lock = PTHREAD_MUTEX_INITIALIZER};
    return readers;
}

void readers_destroy(struct readers *readers)
{
    while (readers->idle) {
        struct reader *reader = readers->idle;
        readers->idle = reader->next_idle;
        tree_close(&reader->tree);
        tree_close(&reader->alt);
        free(reader);
    }
    debug_elf_close(readers->alt);
    free(readers);
}

static struct error *open_alt_file(struct readers *readers)
{
    const struct debug_info_options *options = readers->options;
    struct cursor link = debug_elf_section(readers->file, DEBUG_ALT_LINK);
    const char *name = cursor_string(&link);
    if (link.failed)
        return error_create("%s of %s is damaged", section_name(DEBUG_ALT_LINK),
                            readers->file->elf->path);
    if (!options->find_alt_file)
        return error_create("%s needs its dwz file %s", readers->file->elf->path, name);

    struct build_id id = build_id_from(link.next, link.left);
    AUTO_CLOSE int fd = -1;
    AUTO_FREE char *path = NULL;
    TRY(options->find_alt_file(options->context, name, &id, &fd, &path));
    return debug_elf_open(fd, path, DEBUG_ELF_WHOLE, options->notices, &readers->alt);
}

// The file's sections, then the dwz file's.
static void load_section(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct readers *readers = context;
    struct debug_elf *file = index < TREE_SECTION_COUNT ? readers->file : readers->alt;
    debug_elf_section(file, (enum section_id)(index % TREE_SECTION_COUNT));
}

void readers_prepare(struct readers *readers)
{
    if (!once_begin(&readers->prepared))
        return;
    if (debug_elf_has(readers->file, DEBUG_ALT_LINK)) {
        AUTO(error_destroyp) struct error *error = open_alt_file(readers);
        if (error)
            notices_add(readers->options->notices, "%s", error->message);
    }
    if (debug_elf_has(readers->file, DEBUG_SUP))
        notices_add(readers->options->notices,
                    "%s keeps names in a supplementary file, which is not supported, so inlined "
                    "functions are missing; run dwz without --dwarf-5",
                    readers->file->elf->path);
    size_t file_count = readers->alt ? 2 : 1;
    parallel_for(readers->options->jobs, file_count * TREE_SECTION_COUNT, load_section, readers);
    once_end(&readers->prepared);
}

static struct tree open_whole(struct debug_elf *file)
{
    struct tree_sections sections = tree_sections_of(file, DEBUG_ELF_WHOLE);
    return tree_open(file, DEBUG_ELF_WHOLE, &sections);
}

struct reader *readers_borrow(struct readers *readers)
{
    readers_prepare(readers);
    pthread_mutex_lock(&readers->lock);
    struct reader *reader = readers->idle;
    if (reader)
        readers->idle = reader->next_idle;
    pthread_mutex_unlock(&readers->lock);
    if (reader)
        return reader;

    reader = NEW(struct reader);
    reader->owner = readers;
    reader->tree = open_whole(readers->file);
    if (readers->alt && reader->tree.dwarf) {
        reader->alt = open_whole(readers->alt);
        dwarf_setalt(reader->tree.dwarf, reader->alt.dwarf);
    }
    return reader;
}

struct debug_elf *readers_alt_file(struct readers *readers)
{
    readers_prepare(readers);
    return readers->alt;
}

void reader_return(struct reader *reader)
{
    struct readers *readers = reader->owner;
    pthread_mutex_lock(&readers->lock);
    reader->next_idle = readers->idle;
    readers->idle = reader;
    pthread_mutex_unlock(&readers->lock);
}
