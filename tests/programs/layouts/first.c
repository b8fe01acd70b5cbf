// Prints where the compiler put each member: the global, the path, the first bit and the bit count.
#include "shapes.h"

#include <stdio.h>
#include <string.h>

struct node {
    long key;
};

struct record first_record;
struct packed_bits packed;
struct node first_node;
struct list first_list = {&first_node};
__thread int thread_count = 1;
__thread point thread_point = {1, 2};

#define SHOW(global, path)                                                        \
    printf(#global " " #path " %td %zu\n",                                        \
           8 * ((const volatile char *)&(global).path - (const char *)&(global)), \
           8 * sizeof((global).path))

static void show_set_bits(const char *label, const unsigned char *bytes, size_t size)
{
    size_t first = 0, count = 0;
    for (size_t bit = 0; bit < 8 * size; bit++) {
        if (bytes[bit / 8] >> bit % 8 & 1 && !count++)
            first = bit;
    }
    printf("%s %zu %zu\n", label, first, count);
}

#define SHOW_BITS(global, path)                                                             \
    do {                                                                                    \
        memset((void *)&(global), 0, sizeof(global));                                       \
        (global).path--;                                                                    \
        show_set_bits(#global " " #path, (const unsigned char *)&(global), sizeof(global)); \
    } while (0)

int main(int argc, char **argv)
{
    (void)argv;
    SHOW(first_record, count);
    SHOW(first_record, next);
    SHOW(first_record, corners);
    SHOW(first_record, whole);
    SHOW(first_record, high);
    SHOW(first_record, colour);
    SHOW(first_record, step);
    SHOW(packed, tail);
    SHOW_BITS(first_record, bits.low);
    SHOW_BITS(first_record, bits.wide);
    SHOW_BITS(first_record, bits.far);
    SHOW_BITS(first_record, bits.last);
    SHOW_BITS(packed, lead);
    SHOW_BITS(packed, straddles);
    return (int)walk(&second_record, argc - 1);
}
