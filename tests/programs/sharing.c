// Two threads each add to a counter. The argument says where the counters lie:
//
//     false     side by side in one cache line
//     padded    in lines of their own
//     true      they are the same counter
//     serial    side by side, but the second thread starts when the first has ended
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#define CPU_NANOSECONDS 100000000
#define BURST 20000

struct counters {
    _Alignas(128) atomic_long produced;
    atomic_long consumed;
    _Alignas(128) atomic_long far;
};

static struct counters counters;

#define DEFINE_ADDER(field)                                                    \
    static __attribute__((noinline)) void add_##field(struct counters *shared) \
    {                                                                          \
        for (int i = 0; i < BURST; i++)                                        \
            shared->field++;                                                   \
    }
DEFINE_ADDER(produced)
DEFINE_ADDER(consumed)
DEFINE_ADDER(far)

struct job {
    const char *name;
    void (*add)(struct counters *shared);
};

static void *work(void *argument)
{
    const struct job *job = argument;
    prctl(PR_SET_NAME, job->name);
    struct timespec used;
    do {
        job->add(&counters);
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    } while (!used.tv_sec && used.tv_nsec < CPU_NANOSECONDS);
    return NULL;
}

int main(int count, char **arguments)
{
    const char *mode = arguments[count - 1];
    int is_serial = strcmp(mode, "serial") == 0;
    struct job first = {"producer", add_produced};
    struct job second = {"consumer", strcmp(mode, "padded") == 0 ? add_far
                                     : strcmp(mode, "true") == 0 ? add_produced
                                                                 : add_consumed};
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, work, &first);
    if (is_serial)
        pthread_join(threads[0], NULL);
    pthread_create(&threads[1], NULL, work, &second);
    if (!is_serial)
        pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    return 0;
}
