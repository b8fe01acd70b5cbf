#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#define DEFAULT_JOBS_LIMIT 16u

struct loop {
    size_t count;
    parallel_fallible_body *body;
    parallel_fallible_body *commit; // May be NULL.
    void *context;
    atomic_size_t next_index;

    pthread_mutex_t lock; // Guards the rest.
    pthread_cond_t progress;
    size_t committed;
    struct error *error;
    size_t failed_index; // SIZE_MAX until there is an error.
};

struct worker {
    struct loop *loop;
    unsigned number;
    pthread_t thread;
};

unsigned parallel_default_jobs(void)
{
    cpu_set_t allowed;
    // The call fails only on a machine with more CPUs than the set can hold.
    if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
        return DEFAULT_JOBS_LIMIT;
    return MIN((unsigned)CPU_COUNT(&allowed), DEFAULT_JOBS_LIMIT);
}

static void fail(struct loop *loop, size_t index, struct error *error)
{
    atomic_store(&loop->next_index, loop->count);
    pthread_mutex_lock(&loop->lock);
    if (index < loop->failed_index) {
        error_destroy(loop->error);
        loop->error = TAKE(error);
        loop->failed_index = index;
    }
    pthread_cond_broadcast(&loop->progress);
    pthread_mutex_unlock(&loop->lock);
    error_destroy(error);
}

static struct error *commit_in_turn(struct loop *loop, size_t index, unsigned worker)
{
    pthread_mutex_lock(&loop->lock);
    while (loop->committed != index && loop->failed_index > index)
        pthread_cond_wait(&loop->progress, &loop->lock);
    bool abandoned = loop->committed != index;
    pthread_mutex_unlock(&loop->lock);
    if (abandoned)
        return NULL;

    TRY(loop->commit(loop->context, index, worker));

    pthread_mutex_lock(&loop->lock);
    loop->committed++;
    pthread_cond_broadcast(&loop->progress);
    pthread_mutex_unlock(&loop->lock);
    return NULL;
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    struct loop *loop = worker->loop;
    for (size_t index; (index = atomic_fetch_add(&loop->next_index, 1)) < loop->count;) {
        struct error *error = loop->body(loop->context, index, worker->number);
        if (!error && loop->commit)
            error = commit_in_turn(loop, index, worker->number);
        if (error)
            fail(loop, index, error);
    }
    return NULL;
}

struct error *parallel_ordered(unsigned jobs, size_t count, parallel_fallible_body *body,
                               parallel_fallible_body *commit, void *context)
{
    struct loop loop = {
        .count = count,
        .body = body,
        .commit = commit,
        .context = context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .progress = PTHREAD_COND_INITIALIZER,
        .failed_index = SIZE_MAX,
    };
    struct worker workers[MAX_JOBS] = {{.loop = &loop}};
    size_t wanted = MIN(count, MIN(jobs, MAX_JOBS));

    // If the system refuses a thread, those that did start share its work.
    unsigned started = 1;
    for (; started < wanted; started++) {
        workers[started] = (struct worker){.loop = &loop, .number = started};
        if (pthread_create(&workers[started].thread, NULL, work, &workers[started]) != 0)
            break;
    }
    work(&workers[0]);
    for (unsigned i = 1; i < started; i++)
        pthread_join(workers[i].thread, NULL);
    return loop.error;
}

struct error *parallel_try(unsigned jobs, size_t count, parallel_fallible_body *body, void *context)
{
    return parallel_ordered(jobs, count, body, NULL, context);
}

struct infallible {
    parallel_body *body;
    void *context;
};

static struct error *call_infallible(void *context, size_t index, unsigned worker)
{
    const struct infallible *call = context;
    call->body(call->context, index, worker);
    return NULL;
}

void parallel_for(unsigned jobs, size_t count, parallel_body *body, void *context)
{
    struct infallible call = {body, context};
    error_destroy(parallel_try(jobs, count, call_infallible, &call));
}
