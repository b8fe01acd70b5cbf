// Types that both units of the program see.
#pragma once

#include <stdint.h>

typedef long count_t;
typedef struct {
    float x, y;
} point, *point_ref;

enum colour {
    RED,
    GREEN
};

struct bits {
    char lead;
    unsigned low : 3, wide : 13;
    uint64_t far : 40;
    _Bool last : 1;
};

struct __attribute__((packed)) packed_bits {
    char lead : 5;
    unsigned straddles : 31;
    short tail;
};

struct record {
    const volatile count_t count;
    struct record *next;
    point corners[2][3];
    point_ref chosen;
    union {
        int whole;
        struct {
            short low, high;
        };
    };
    enum colour colour;
    struct bits bits;
    struct hidden *hidden;   // Only the second unit defines it.
    struct missing *missing; // No unit does.
    struct record *(*step)(void);
    char tail[];
};

// The units mean different things by `struct node`.
struct list {
    struct node *head;
};

extern struct record first_record, second_record;

long walk(struct record *record, long limit);
