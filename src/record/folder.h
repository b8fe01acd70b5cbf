// Lists the folders of /proc and /sys, and reads the one-line files in them.
#pragma once

#include "base/arena.h"
#include "base/vec.h"

typedef VEC(const char *) name_vec;

// Appends, in order, the names in `folder` that match the shell pattern. They live in `arena`.
// A folder that cannot be read has none.
void folder_list(const char *folder, const char *pattern, struct arena *arena, name_vec *names);

// Appends the names that are numbers: processes, or threads. False if the folder cannot be read.
bool folder_list_numbers(const char *folder, u32_vec *numbers);

// The first line of the file at the formatted path, or NULL. The caller frees it.
PRINTF_LIKE(1) char *read_setting(const char *format, ...);

// The number in /proc/sys/kernel/NAME, or `fallback`.
int64_t kernel_setting(const char *name, int64_t fallback);

// The value in the first "KEY: value" line of a file such as /proc/cpuinfo, or NULL. The caller
// frees it.
char *read_keyed_line(const char *path, const char *key);
