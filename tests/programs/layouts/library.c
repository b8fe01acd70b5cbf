// Globals that a library defines, and reaches through its GOT.
#include "library.h"

struct totals exported;
struct secret {
    long unused, code;
} undescribed;
__thread struct totals exported_local;
static __thread struct totals private_first, private_second;

static struct totals made;

struct totals *make_totals(void)
{
    return &made;
}

long touch_in_library(void)
{
    for (int i = 0; i < 100; i++) {
        exported.misses++;
        exported_local.misses++;
        private_first.hits++;
        private_second.misses++;
    }
    return private_first.hits;
}
