#include "image/running_kernel.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/sort.h"
#include "elf/identity.h"
#include "image/kallsyms.h"

#include <sys/utsname.h>

#define MAX_LIST_SIZE (64 * MIB)

static struct error *find_address(const char *name, struct notices *notices, uint64_t *address)
{
    struct kallsyms kallsyms = {0};
    TRY(kallsyms_read("/proc/kallsyms", name, notices, &kallsyms));
    *address = kallsyms.anchor_address;
    kallsyms_deinit(&kallsyms);
    return NULL;
}

// The installed modules' files, by the names that the kernel gives to the modules.
struct module_files {
    struct string_pool names;
    VEC(const char *) paths;
};

static void list_module_files(struct arena *arena, struct module_files *files)
{
    struct utsname system;
    uname(&system);
    const char *folder = arena_format(arena, "/lib/modules/%s", system.release);
    AUTO_BUFFER struct buffer list = {0};
    if (!succeeded(file_read(arena_format(arena, "%s/modules.dep", folder), MAX_LIST_SIZE, &list)))
        return;
    char *rest = text_start(&list);
    for (char *line; (line = next_line(&rest));) {
        const char *path = strsep(&line, ":");
        AUTO_FREE char *name = xstrndup(path_base(path), strcspn(path_base(path), "."));
        for (char *dash = name; (dash = strchr(dash, '-'));)
            *dash = '_';
        if (string_pool_intern(&files->names, name) == files->paths.count)
            vec_push(&files->paths, arena_format(arena, "%s/%s", folder, path));
    }
}

// A line is "NAME SIZE USERS DEPENDENTS STATE ADDRESS".
static void add_module(char *line, const struct module_files *files, struct arena *arena,
                       kernel_map_vec *maps)
{
    const char *fields[6];
    array_each(field, fields)
        *field = next_item(&line, " ") ?: "";
    uint64_t size, start;
    if (!parse_u64(fields[1], 10, &size) || !parse_u64(fields[5], 16, &start))
        return;
    uint32_t file = string_pool_find(&files->names, fields[0]);
    vec_push(maps, (struct kernel_map){
                       .path = file < files->paths.count ? files->paths.items[file]
                                                         : arena_format(arena, "[%s]", fields[0]),
                       .build_id = running_kernel_build_id(fields[0]),
                       .start = start,
                       .end = start + size,
                   });
}

struct error *running_kernel_maps(struct arena *arena, struct notices *notices,
                                  kernel_map_vec *maps)
{
    struct kernel_map kernel = {"[kernel.kallsyms]", running_kernel_build_id(NULL)};
    TRY(find_address("_stext", notices, &kernel.start));
    TRY(find_address("_etext", notices, &kernel.end));
    vec_push(maps, kernel);

    // A kernel that is built without modules has no such file.
    AUTO_BUFFER struct buffer modules = {0};
    if (!succeeded(file_read("/proc/modules", MAX_LIST_SIZE, &modules)))
        return NULL;
    struct module_files files = {0};
    list_module_files(arena, &files);
    size_t first = maps->count;
    char *rest = text_start(&modules);
    for (char *line; (line = next_line(&rest));)
        add_module(line, &files, arena, maps);
    sort_by(maps->items + first, maps->count - first, start);
    string_pool_deinit(&files.names);
    vec_deinit(&files.paths);
    return NULL;
}
