// Parallel loops. The calling thread takes part, and a loop may be nested inside another's body.
#pragma once

#include "base/error.h"

#define MAX_JOBS 64u

// The number of CPUs that this process may run on, up to a limit past which more do not help.
unsigned parallel_default_jobs(void);

// `worker` is below the loop's `jobs`, and no two calls with the same `worker` overlap, so it can
// index per-thread state.
typedef void parallel_body(void *context, size_t index, unsigned worker);
typedef struct error *parallel_fallible_body(void *context, size_t index, unsigned worker);

// Calls `body` for each index below `count` on up to `jobs` threads. Indexes start in order.
void parallel_for(unsigned jobs, size_t count, parallel_body *body, void *context);

// As parallel_for(), but stops early on failure, and returns the error of the lowest failing index.
MUST_CHECK struct error *parallel_try(unsigned jobs, size_t count, parallel_fallible_body *body,
                                      void *context);

// As parallel_try(), and after `body` has run for an index the same worker calls `commit` for it.
// Commits run one at a time, in the order of their indexes: this is how output is made in parallel
// and written in order.
MUST_CHECK struct error *parallel_ordered(unsigned jobs, size_t count, parallel_fallible_body *body,
                                          parallel_fallible_body *commit, void *context);
