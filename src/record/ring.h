// The buffer in which the kernel leaves one CPU's records. A zeroed ring is unmapped.
#pragma once

#include "base/buffer.h"

struct ring {
    struct perf_event_mmap_page *control;
    size_t size; // Of the data, which follows the control page.
};

// `pages` is a power of two. Sets errno on failure.
MUST_CHECK bool ring_map(struct ring *ring, int fd, size_t pages);

// Moves all records to the end of `records`, which frees their space for the kernel.
void ring_drain(struct ring *ring, struct buffer *records);

void ring_unmap(struct ring *ring);
