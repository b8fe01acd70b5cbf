#include "record/ring.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

bool ring_map(struct ring *ring, int fd, size_t pages)
{
    size_t page_size = (size_t)getpagesize();
    void *start = mmap(NULL, (pages + 1) * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (start == MAP_FAILED)
        return false;
    *ring = (struct ring){start, pages * page_size};
    return true;
}

void ring_drain(struct ring *ring, struct buffer *records)
{
    const char *data = (const char *)ring->control + getpagesize();
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = ring->control->data_tail;
    size_t start = tail & (ring->size - 1);
    size_t before_wrap = MIN(head - tail, ring->size - start);
    buffer_add(records, data + start, before_wrap);
    buffer_add(records, data, head - tail - before_wrap);
    __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
}

void ring_unmap(struct ring *ring)
{
    if (ring->control)
        munmap(ring->control, ring->size + (size_t)getpagesize());
    *ring = (struct ring){0};
}
