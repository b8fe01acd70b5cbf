// Keeps each type in an address range of its own, and logs every access to those ranges and to the
// WATCHED globals. An address then tells the true type and offset, with no inference.
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// The linker is told to give this section pages of its own.
#define WATCHED __attribute__((section("watched")))

// `witness` is a global pointer to the range's type, which is looked up by its address. Objects lie
// `stride` bytes apart.
void *watch_allocate(const void *witness, size_t stride, size_t count);

// Watches whole pages that exist already.
void watch_pages(const void *witness, size_t stride, void *start, size_t size);

void watch_start(void);

#define KERNEL __attribute__((noinline))

#ifdef __cplusplus
}
#else
#define NEW_ROW(type, stride, count) ((struct type *)watch_allocate(&witness_##type, stride, count))
#define NEW(type, count) NEW_ROW(type, sizeof(struct type), count)
#define TYPE(type, ...)      \
    struct type __VA_ARGS__; \
    struct type *witness_##type
#define OWNER(pointer, type, member) \
    ((struct type *)((char *)(pointer)-offsetof(struct type, member)))
#endif
