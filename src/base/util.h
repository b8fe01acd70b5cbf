// Small macros that every layer uses: attributes, arithmetic and scope-bound cleanup.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define VPRINTF_LIKE(format_index) __attribute__((format(printf, format_index, 0)))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

// Calls `function(&variable)` when the variable leaves its scope.
#define AUTO(function) __attribute__((cleanup(function)))

// Defines `function##p`, which lets AUTO() call a destructor that takes the pointer itself.
#define DEFINE_AUTO(type, function)               \
    static inline void function##p(type *pointer) \
    {                                             \
        if (*pointer)                             \
            function(*pointer);                   \
    }

// Moves a pointer out of a variable, so that the variable's cleanup leaves the object alone.
#define TAKE(pointer)                           \
    ({                                          \
        __typeof__(pointer) taken_ = (pointer); \
        (pointer) = NULL;                       \
        taken_;                                 \
    })

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

// Loops over a C array; `item` points at each element in turn.
#define array_each(item, array) \
    for (__typeof__(&(array)[0]) item = (array); item != (array) + ARRAY_SIZE(array); item++)

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#define PICK_(a, op, b, x, y) \
    ({                        \
        __auto_type x = (a);  \
        __auto_type y = (b);  \
        x op y ? x : y;       \
    })
#define PICK(a, op, b, n) PICK_(a, op, b, PASTE(left_, n), PASTE(right_, n))
#define MIN(a, b) PICK(a, <, b, __COUNTER__)
#define MAX(a, b) PICK(a, >, b, __COUNTER__)

#define SWAP(a, b)                  \
    do {                            \
        __auto_type swapped_ = (a); \
        (a) = (b);                  \
        (b) = swapped_;             \
    } while (0)

// -1, 0 or 1, for comparison functions.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)
#define CACHE_LINE 64

// Objects are named by dense 32-bit ids. This one names nothing.
#define NO_ID UINT32_MAX

// `alignment` is a power of two.
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

// The share of `part` in `whole`, from 0 to 100. Nothing has no share of nothing.
static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0.0;
}
