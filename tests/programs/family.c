// Three tasks with known shares of CPU time: the main thread spends 120 ms in `heavy`, a thread
// named "side,kick" 60 ms in `light`, and a child that never calls exec 60 ms in `forked`.
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static _Thread_local volatile unsigned long sink;

static long used_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#define DEFINE_WORK(name, milliseconds)                                                   \
    __attribute__((noinline)) static void name(void)                                      \
    {                                                                                     \
        for (long end = used_milliseconds() + (milliseconds); used_milliseconds() < end;) \
            for (unsigned long i = 0; i < 200000; i++)                                    \
                sink += __LINE__;                                                         \
    }
DEFINE_WORK(heavy, 120)
DEFINE_WORK(light, 60)
DEFINE_WORK(forked, 60)

static void *run_thread(void *argument)
{
    prctl(PR_SET_NAME, "side,kick");
    light();
    return argument;
}

int main(void)
{
    if (fork() == 0) {
        forked();
        return 0;
    }
    pthread_t thread;
    pthread_create(&thread, NULL, run_thread, NULL);
    heavy();
    pthread_join(thread, NULL);
    wait(NULL);
    return 0;
}
