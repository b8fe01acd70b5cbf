// With second.c, a program whose lines and inlined calls are looked up. It needs no C library.
#include "include/steps.h"

volatile unsigned sink;

#define FOUR_TIMES(code) code code code code

#ifdef WITH_UNUSED
// Large enough to reach from address 0 over the real code, once the linker has discarded it.
void unused(void)
{
    FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(sink = step(sink);))))
}
#endif

static __attribute__((noinline, cold)) void rarely(unsigned value)
{
    sink = step(value);
}

// Its rows span several checkpoints.
static __attribute__((noinline)) void at_length(void)
{
    FOUR_TIMES(FOUR_TIMES(sink = step(sink);))
}

int main(void)
{
    if (sink == 7)
        rarely(walk(sink));
    at_length();
    return (int)(walk(sink) + other(sink) + another(sink));
}
