#include "analysis/lock_kernel_names.h"

#include "image/kernel_data.h"

#include <inttypes.h>

static void explain_missing_variables(struct image_set *images, struct notices *notices)
{
    if (!kernel_lists_variables(images))
        notices_add(notices,
                    "the kernel's symbols include no variables, so naming its global locks "
                    "needs --vmlinux");
}

void kernel_locks_name(const struct lock_waits *waits, struct lock_name *names, struct arena *arena,
                       struct notices *notices)
{
    for (size_t i = 0; i < waits->locks.keys.count; i++) {
        uint64_t offset;
        const char *variable =
            kernel_name_data(waits->images, waits->locks.keys.items[i].address, &offset);
        if (variable)
            names[i] = (struct lock_name){
                variable,
                offset ? arena_format(arena, "%s+%#" PRIx64, variable, offset) : variable};
    }
    if (waits->locks.keys.count)
        explain_missing_variables(waits->images, notices);
}

bool kernel_locks_have_variable(const struct lock_waits *waits, const char *name,
                                struct notices *notices)
{
    uint64_t address;
    explain_missing_variables(waits->images, notices);
    return kernel_find_variable(waits->images, name, &address);
}
