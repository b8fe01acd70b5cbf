#include "plugin/catalog.h"

#include "base/parse.h"
#include "elf/symbol_section.h"
#include "plugin/library.h"

#include <dirent.h>

struct catalog {
    plugin_entry_vec entries;
    struct arena *arena;
    struct notices *notices;
};

// Loading a library runs its constructors, so those that are no plugins are only read.
static bool defines_a_filter(const char *path)
{
    AUTO_ELF struct elf_file *file = NULL;
    if (!succeeded(elf_file_open(path, &file)))
        return false;
    AUTO_SYMBOL_SECTION struct symbol_section symbols = symbol_section_read(file, SHT_DYNSYM);
    for (size_t i = 0; i < symbols.count; i++) {
        struct symbol_entry symbol = symbol_section_get(&symbols, i);
        if (symbol.section != SHN_UNDEF &&
            (equals(symbol.name, "filter_event") || equals(symbol.name, "filter_event_early")))
            return true;
    }
    return false;
}

static bool is_listed(const struct catalog *catalog, const char *name)
{
    vec_each(entry, &catalog->entries)
        if (equals(entry->name, name))
            return true;
    return false;
}

static void add_file(struct catalog *catalog, const char *folder, const char *name)
{
    AUTO_FREE char *path = xformat("%s/%s", folder, name);
    if (!ends_with(name, ".so") || !defines_a_filter(path) || is_listed(catalog, name))
        return;
    struct plugin_library library;
    AUTO(error_destroyp) struct error *error = plugin_library_load(path, &library);
    if (error) {
        notices_add(catalog->notices, "cannot load a plugin: %s", error->message);
        return;
    }
    const char *details = NULL;
    const char *summary = library.filter_description ? library.filter_description(&details) : NULL;
    vec_push(&catalog->entries, (struct plugin_entry){arena_strdup(catalog->arena, name),
                                                      arena_strdup(catalog->arena, summary ?: ""),
                                                      arena_strdup(catalog->arena, details ?: "")});
}

static void add_folder(struct catalog *catalog, const char *folder)
{
    AUTO_FREE struct dirent **files = NULL;
    int count = scandir(folder, &files, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        add_file(catalog, folder, files[i]->d_name);
        free(files[i]);
    }
}

plugin_entry_vec plugin_catalog(struct arena *arena, struct notices *notices)
{
    struct catalog catalog = {.arena = arena, .notices = notices};
    AUTO_FREE char *installed = plugin_folder();
    add_folder(&catalog, ".");
    add_folder(&catalog, installed);
    return catalog.entries;
}
