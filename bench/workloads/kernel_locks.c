// Contends on real kernel locks for the given number of seconds: the address space's mmap_lock,
// one file's inode semaphore and one pipe's mutex.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_bool done;
static int file, pipe_ends[2];

static void *map_and_touch(void *unused)
{
    while (!done) {
        char *pages =
            mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pages == MAP_FAILED)
            abort();
        pages[0] = 1;
        munmap(pages, 1 << 16);
    }
    return unused;
}

static void *rewrite_file(void *unused)
{
    char block[4096] = {0};
    while (!done)
        if (pwrite(file, block, sizeof block, 0) < 0)
            abort();
    return unused;
}

static void *echo_through_pipe(void *unused)
{
    char block[512] = {0};
    while (!done)
        if (write(pipe_ends[1], block, sizeof block) < 0 ||
            read(pipe_ends[0], block, sizeof block) < 0)
            abort();
    return unused;
}

int main(int argc, char **argv)
{
    void *(*jobs[])(void *) = {map_and_touch, rewrite_file, echo_through_pipe};
    FILE *scratch = tmpfile();
    if (argc != 2 || !scratch || pipe(pipe_ends))
        return 2;
    file = fileno(scratch);
    for (size_t job = 0; job < sizeof jobs / sizeof *jobs; job++) {
        pthread_t threads[4];
        done = 0;
        for (int i = 0; i < 4; i++)
            pthread_create(&threads[i], NULL, jobs[job], NULL);
        usleep(strtod(argv[1], NULL) * 1e6 / 3);
        done = 1;
        for (int i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
    }
}
