// A JIT in a container names its code in a /tmp/perf-PID.map that has the container's process id
// and vanishes with it. This keeps hold of such maps, and saves them under the host's ids.
#pragma once

#include "base/notices.h"

struct jit_map {
    uint32_t inner_pid;
    int folder; // The process's /tmp, until the map is found in it. Else -1.
    int fd;     // -1 until then.
};

// Starts zeroed.
struct jit_maps {
    ID_TABLE(uint32_t) pids;
    VEC(struct jit_map) maps; // In the order of `pids`.
};

// Called for a process that has executable memory with no file behind it.
void jit_maps_watch(struct jit_maps *maps, uint32_t pid);

// Opens the maps that have appeared since the last call.
void jit_maps_look(struct jit_maps *maps);

void jit_maps_save(struct jit_maps *maps, struct notices *notices);

void jit_maps_deinit(struct jit_maps *maps);
