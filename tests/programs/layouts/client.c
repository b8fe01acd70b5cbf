// Touches each kind of global that an executable can reach, for a fifth of a second.
#include "library.h"

#include <time.h>

__thread char odd_sized[3];
__thread struct totals own_local __attribute__((aligned(64)));

struct series {
    long count;
    volatile int values[];
} series = {3, {1, 2, 3}};

__attribute__((noinline)) void touch_in_client(void)
{
    for (int i = 0; i < 100; i++) {
        exported.misses++;
        exported_local.hits++;
        own_local.misses++;
        series.values[2]++;
        ((volatile long *)&undescribed)[1]++;
        make_totals()->hits++;
    }
}

int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 5) {
        for (int i = 0; i < 100; i++) {
            touch_in_client();
            touch_in_library();
        }
    }
    return odd_sized[0];
}
