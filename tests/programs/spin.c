// main calls outer, which calls middle, which calls spin, where nearly all of the time goes.
// Usage: spin [MILLISECONDS of CPU time]
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sink;

__attribute__((noinline)) void spin(void)
{
    for (unsigned long i = 0; i < 1000000; i++)
        sink += i * i; // The hot line.
}

__attribute__((noinline)) void middle(void)
{
    spin();
    sink++; // Keeps the call from becoming a jump.
}

__attribute__((noinline)) void outer(void)
{
    middle();
    sink++;
}

int main(int argc, char **argv)
{
    long milliseconds = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
    clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);
    while (clock() < end)
        outer();
    return 0;
}
