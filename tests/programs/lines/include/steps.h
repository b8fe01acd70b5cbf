// Functions that are inlined three deep. The volatile stores keep each line's code apart.
#pragma once

extern volatile unsigned sink;

static inline __attribute__((always_inline)) unsigned scramble(unsigned value)
{
    sink = value ^ 0x5bd1e995;
    return value * 31 + sink;
}

static inline __attribute__((always_inline)) unsigned step(unsigned value)
{
    if (value & 1) {
        unsigned odd = scramble(value);
        sink = odd;
    }
    return scramble(value >> 1);
}

static inline __attribute__((always_inline)) unsigned walk(unsigned count)
{
    unsigned total = 0;
    for (unsigned i = 0; i < count; i++)
        total += step(total + i);
    return total;
}

unsigned other(unsigned value);
unsigned another(unsigned value);
