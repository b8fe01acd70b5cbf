// Functions with loops, branches, calls and inlined code, to be annotated. `scatter` takes page
// faults, and `churn` takes time.
#include <stdio.h>
#include <stdlib.h>

#define PAGE 4096
#define PAGES 2000L

volatile long sink;

static inline long mix(long value)
{
    return value * 31 + (value >> 3);
}

// The comment above churn.
__attribute__((noinline)) long churn(long count)
{
    long sum = 0;
    for (long i = 0; i < count; i++) {
        if (i % 7 == 0)
            sum += mix(i);
        else
            sum /= 3;
        sink = sum;
    }
    if (sum == 12345)
        puts("lucky");
    return sum;
}

__attribute__((noinline)) void scatter(volatile char *memory, long size)
{
    for (long i = 0; i < size; i += PAGE)
        memory[i] = 1;
}

int main(int argc, char **argv)
{
    (void)argv;
    char *memory = malloc(PAGES * PAGE);
    if (!memory)
        return 1;
    scatter(memory, PAGES * PAGE / argc);
    free(memory);
    return churn(30000000L * argc) == 1;
}
