// All of the time goes to `inner`, inlined into `middle`, inlined into `outer`, which main calls.
// Usage: nested [NAME for the thread]
#include <sys/prctl.h>

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void inner(void)
{
    for (unsigned long i = 0; i < 50000000; i++)
        sink += i; // In inner.
}

static inline __attribute__((always_inline)) void middle(void)
{
    inner(); // In middle.
}

__attribute__((noinline)) static void outer(void)
{
    middle(); // In outer.
}

int main(int argc, char **argv)
{
    if (argc > 1)
        prctl(PR_SET_NAME, argv[1]);
    outer(); // In main.
    return 0;
}
