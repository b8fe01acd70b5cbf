#include "record/mapping.h"

#include "base/file.h"
#include "base/parse.h"
#include "elf/identity.h"

#include <inttypes.h>

#define DELETED_MARK " (deleted)"

// Takes `path`.
static int open_if_same(char *path, struct live_mapping *mapping)
{
    AUTO_FREE char *owned = path;
    int fd;
    struct stat status;
    if (!succeeded(file_open(owned, &fd, &status)))
        return -1;
    struct build_id id = {0};
    bool same = (mapping->build_id.size || status.st_ino == mapping->inode) &&
                succeeded(elf_read_build_id(fd, owned, &id)) &&
                (!mapping->build_id.size || build_id_equal(&id, &mapping->build_id));
    if (same)
        mapping->build_id = id;
    else
        file_close(&fd);
    return fd;
}

int live_mapping_open(struct live_mapping *mapping)
{
    int fd = open_if_same(xformat("/proc/%u/root%s", mapping->tid, mapping->path), mapping);
    if (fd < 0)
        fd = open_if_same(xstrdup(mapping->path), mapping);
    if (fd < 0) // Only root may open these.
        fd = open_if_same(xformat("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->tid,
                                  mapping->start, mapping->end),
                          mapping);
    if (fd < 0)
        fd = open_if_same(xformat("/proc/%u/exe", mapping->tid), mapping);
    return fd;
}

void strip_deleted_mark(char *path)
{
    if (ends_with(path, DELETED_MARK))
        path[strlen(path) - strlen(DELETED_MARK)] = '\0';
}
