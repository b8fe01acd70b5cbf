// Keeps starting threads, up to a limit, so that some start while a profiler attaches. At a line on
// standard input, each makes the same number of writes to `watched`, whose address is printed
// first.
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_THREADS 400
#define WRITES 5

static volatile long watched;
static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;

static void *work(void *unused)
{
    pthread_rwlock_rdlock(&gate);
    for (int i = 0; i < WRITES; i++)
        watched = i;
    return unused;
}

int main(void)
{
    static pthread_t threads[MAX_THREADS];
    pthread_rwlock_wrlock(&gate);
    for (int i = 0; i < MAX_THREADS; i++) {
        if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            return 1;
        if (i == MAX_THREADS / 4) {
            printf("%p\n", (void *)&watched);
            (void)fflush(stdout);
        }
        if (i > MAX_THREADS / 4)
            usleep(200);
    }
    poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, -1);
    pthread_rwlock_unlock(&gate);
    for (int i = 0; i < MAX_THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
