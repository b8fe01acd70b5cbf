#include "record/folder.h"

#include "base/file.h"
#include "base/parse.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void folder_list(const char *folder, const char *pattern, struct arena *arena, name_vec *names)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    AUTO_VEC name_vec found = {0};
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fnmatch(pattern, entry->d_name, FNM_PERIOD) == 0)
            vec_push(&found, arena_strdup(arena, entry->d_name));
    closedir(listing);
    vec_sort(&found, compare_names);
    vec_each(name, &found)
        vec_push(names, *name);
}

bool folder_list_numbers(const char *folder, u32_vec *numbers)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    uint64_t number;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (parse_u64(entry->d_name, 10, &number))
            vec_push(numbers, (uint32_t)number);
    closedir(listing);
    return true;
}

char *read_setting(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *path = xvformat(format, arguments);
    va_end(arguments);
    return file_read_line(path);
}

int64_t kernel_setting(const char *name, int64_t fallback)
{
    AUTO_FREE char *text = read_setting("/proc/sys/kernel/%s", name);
    return text ? strtoll(text, NULL, 10) : fallback;
}

char *read_keyed_line(const char *path, const char *key)
{
    // The kernel makes these files as they are read, so stopping early saves its time too.
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    char *value = NULL;
    while (!value && getline(&line, &capacity, file) >= 0) {
        char *rest = line;
        if (equals(trim(strsep(&rest, ":")), key) && rest)
            value = xstrdup(trim(rest));
    }
    (void)fclose(file);
    return value;
}
