// Spins in functions of each binding and under two callers, sleeps once, and faults in a variable.
#include <time.h>

#define SPIN                                      \
    for (volatile long i = 0; i < 4000000; i++) { \
    }

char table[64 * 4096] = {1};

__attribute__((noinline)) static void local_spin(void)
{
    SPIN // local
}

__attribute__((noinline, weak)) void weak_spin(void)
{
    SPIN // weak
}

__attribute__((noinline)) void shared_spin(void)
{
    SPIN // shared
}

__attribute__((noinline)) void first_caller(void)
{
    shared_spin();
    local_spin();
}

__attribute__((noinline)) void second_caller(void)
{
    shared_spin();
    weak_spin();
}

int main(void)
{
    for (int round = 0; round < 6; round++) {
        first_caller();
        if (round == 3)
            nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
        second_caller();
    }
    for (int page = 0; page < 64; page++)
        table[page * 4096] = 2;
    return 0;
}
