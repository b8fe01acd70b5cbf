// Calls through each kind of PLT stub: to a library, to a function whose address is also taken,
// and to an indirect function of its own.
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static int twice(int value)
{
    return 2 * value;
}

__attribute__((used)) static int (*choose(void))(int)
{
    return twice;
}

int chosen(int value) __attribute__((ifunc("choose")));

pid_t (*volatile taken)(void);

int main(int argc, char **argv)
{
    long milliseconds = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
    clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);
    taken = getppid;
    long sum = getppid() + chosen(argc);
    while (clock() < end)
        for (long i = 0; i < 100000; i++)
            sum += labs(i);
    return sum == 0;
}
