// Lazy initialisation of one object's state, safe between threads. A zeroed `once` has not run.
//
//     if (once_begin(&image->symbols_once)) {
//         load_symbols(image);
//         once_end(&image->symbols_once);
//     }
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct once {
    atomic_bool done;
    pthread_mutex_t lock; // PTHREAD_MUTEX_INITIALIZER is all zeroes on Linux.
};

// True for exactly one caller, who must call once_end(). The others wait for that.
static inline bool once_begin(struct once *once)
{
    if (atomic_load_explicit(&once->done, memory_order_acquire))
        return false;
    pthread_mutex_lock(&once->lock);
    if (!atomic_load_explicit(&once->done, memory_order_relaxed))
        return true;
    pthread_mutex_unlock(&once->lock);
    return false;
}

static inline void once_end(struct once *once)
{
    atomic_store_explicit(&once->done, true, memory_order_release);
    pthread_mutex_unlock(&once->lock);
}
