// A unit whose code is all in one section, so that its ranges count from a base address.
#include "include/steps.h"

unsigned other(unsigned value)
{
    return walk(value) + 1;
}

unsigned another(unsigned value)
{
    return step(value) + walk(value + 2);
}
