#include "record/synthesize.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/sort.h"
#include "elf/identity.h"
#include "record/mapping.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/utsname.h>

// Modules by name, with the files that they were loaded from.
struct module_files {
    struct string_pool names;
    VEC(const char *) paths;
};

// The kernel takes long to list all its symbols, but the start of its code is among the first.
// Returns the symbol's name, or NULL.
static const char *find_text_start(uint64_t *address)
{
    FILE *symbols = fopen("/proc/kallsyms", "re");
    if (!symbols)
        return NULL;
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    const char *name = NULL;
    while (getline(&line, &capacity, symbols) >= 0) {
        uint64_t here = strtoull(line, NULL, 16);
        if (name && (here != *address || !here))
            break;
        if (ends_with(line, " _text\n"))
            name = "_text";
        else if (!name && ends_with(line, " _stext\n"))
            name = "_stext";
        *address = here;
    }
    (void)fclose(symbols);
    return name;
}

// 0 if unknown: only root is shown the addresses.
static uint64_t kernel_code_size(void)
{
    AUTO_BUFFER struct buffer regions = {0};
    if (!succeeded(file_read("/proc/iomem", MIB, &regions)))
        return 0;
    for (char *rest = text_start(&regions), *line; (line = next_line(&rest));) {
        if (ends_with(line, ": Kernel code")) {
            uint64_t first = strtoull(line, &line, 16);
            return first ? strtoull(line + 1, NULL, 16) + 1 - first : 0;
        }
    }
    return 0;
}

static void module_files_read(struct module_files *files)
{
    struct utsname system;
    if (uname(&system) != 0)
        return;
    struct arena *arena = &files->names.storage;
    const char *folder = arena_format(arena, "/lib/modules/%s", system.release);
    AUTO_BUFFER struct buffer list = {0};
    if (!succeeded(file_read(arena_format(arena, "%s/modules.dep", folder), 64 * MIB, &list)))
        return;
    for (char *rest = text_start(&list), *line; (line = next_line(&rest));) {
        const char *file = strsep(&line, ":");
        AUTO_FREE char *name = xstrndup(path_base(file), strcspn(path_base(file), "."));
        for (char *dash = name; (dash = strchr(dash, '-'));)
            *dash = '_';
        if (string_pool_intern(&files->names, name) == files->paths.count)
            vec_push(&files->paths, arena_format(arena, "%s/%s", folder, file));
    }
}

static void module_files_deinit(struct module_files *files)
{
    string_pool_deinit(&files->names);
    vec_deinit(&files->paths);
}

static struct synthetic_mapping kernel_mapping(const char *path, uint64_t start, uint64_t end,
                                               const char *module)
{
    return (struct synthetic_mapping){.pid = NO_ID,
                                      .start = start,
                                      .end = end,
                                      .protection = PROT_READ | PROT_EXEC,
                                      .cpu_mode = PERF_RECORD_MISC_KERNEL,
                                      .build_id = running_kernel_build_id(module),
                                      .path = path};
}

typedef VEC(struct synthetic_mapping) mapping_vec;

// A line of /proc/modules is "NAME SIZE USERS DEPENDENTS STATE ADDRESS".
static void list_modules(struct module_files *files, mapping_vec *modules)
{
    AUTO_BUFFER struct buffer list = {0};
    if (!succeeded(file_read("/proc/modules", 16 * MIB, &list)) || !list.count)
        return;
    module_files_read(files);
    for (char *rest = text_start(&list), *line; (line = next_line(&rest));) {
        const char *address = strstr(line, " 0x");
        uint64_t start = address ? strtoull(address, NULL, 16) : 0;
        if (!start)
            continue;
        const char *name = strsep(&line, " ");
        uint32_t file = string_pool_find(&files->names, name);
        const char *path = file < files->paths.count
                               ? files->paths.items[file]
                               : arena_format(&files->names.storage, "[%s]", name);
        vec_push(modules, kernel_mapping(path, start, start + strtoull(line, NULL, 10), name));
    }
    sort_by(modules->items, modules->count, start);

    // Since Linux 6.4 the size includes data that lies elsewhere, and may reach the next module.
    for (size_t i = 1; i < modules->count; i++)
        modules->items[i - 1].end = MIN(modules->items[i - 1].end, modules->items[i].start);
}

void synthesize_kernel(const struct synthesizer *synthesizer, struct notices *notices)
{
    uint64_t start = 0;
    const char *symbol = find_text_start(&start);
    if (!symbol || !start) {
        notices_add(notices, "the kernel hides its addresses, so its samples will have no names; "
                             "run as root, or 'sudo sysctl kernel.kptr_restrict=0'");
        return;
    }
    AUTO(module_files_deinit) struct module_files files = {0};
    AUTO_VEC mapping_vec modules = {0};
    list_modules(&files, &modules);

    uint64_t size = kernel_code_size();
    AUTO_FREE char *name = xformat(KERNEL_IMAGE_NAME "%s", symbol);
    struct synthetic_mapping kernel =
        kernel_mapping(name, start, size ? start + size : UINT64_MAX, NULL);
    kernel.offset = start; // Where the named symbol is, which gives away the KASLR offset.
    vec_each(module, &modules)
        if (module->start > start)
            kernel.end = MIN(kernel.end, module->start);
    synthesize_mapping(synthesizer, &kernel);
    vec_each(module, &modules)
        synthesize_mapping(synthesizer, module);
}
