// cmocka's checks may not run on other threads, so the bodies only take notes.
#include "base/once.h"
#include "base/parallel.h"
#include "unit.h"

#include <sched.h>

#define COUNT 500
#define NEVER SIZE_MAX

static const unsigned job_counts[] = {1, 2, 7, MAX_JOBS + 1};

struct trace {
    unsigned jobs;
    size_t failing_body;
    size_t failing_commit;
    atomic_uint calls[COUNT];
    atomic_bool busy[MAX_JOBS];
    atomic_bool misplaced; // A worker was out of range, in two places, or committed for another.
    size_t held[MAX_JOBS];
    size_t commits[COUNT];
    size_t commit_count;
};

static void visit(void *context, size_t index, unsigned worker)
{
    struct trace *trace = context;
    if (worker >= MIN(trace->jobs, MAX_JOBS) || atomic_exchange(&trace->busy[worker], true)) {
        trace->misplaced = true;
        return;
    }
    if (index % 50 == 0)
        sched_yield();
    trace->held[worker] = index;
    trace->calls[index]++;
    trace->busy[worker] = false;
}

static struct error *visit_or_fail(void *context, size_t index, unsigned worker)
{
    const struct trace *trace = context;
    visit(context, index, worker);
    return index >= trace->failing_body ? error_create("body %zu.", index) : NULL;
}

static struct error *commit(void *context, size_t index, unsigned worker)
{
    struct trace *trace = context;
    if (index >= trace->failing_commit)
        return error_create("commit %zu.", index);
    if (trace->held[worker] != index)
        trace->misplaced = true;
    trace->commits[trace->commit_count++] = index;
    return NULL;
}

static void assert_committed(const struct trace *trace, size_t count)
{
    assert_false(trace->misplaced);
    assert_int_equal(trace->commit_count, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(trace->commits[i], i);
}

TEST(each_index_is_visited_once)
{
    array_each(jobs, job_counts) {
        for (size_t count = 0; count < COUNT; count = count * 3 + 1) {
            struct trace trace = {*jobs};
            parallel_for(*jobs, count, visit, &trace);
            assert_false(trace.misplaced);
            for (size_t i = 0; i < COUNT; i++)
                assert_int_equal(trace.calls[i], i < count);
        }
    }
}

TEST(a_failure_stops_the_loop)
{
    array_each(jobs, job_counts) {
        struct trace trace = {*jobs, .failing_body = 100};
        assert_fails(parallel_try(*jobs, COUNT, visit_or_fail, &trace), "body 100.");
        assert_int_equal(trace.calls[99], 1);
        assert_int_equal(trace.calls[100 + *jobs], 0);
    }
}

// Fails in the order 2, 1, 0.
static struct error *fail_backwards(void *context, size_t index,
                                    __attribute__((unused)) unsigned worker)
{
    atomic_size_t *failures = context;
    while (*failures != 2 - index)
        sched_yield();
    ++*failures;
    return error_create("index %zu", index);
}

TEST(the_lowest_failure_wins_even_when_it_comes_last)
{
    atomic_size_t failures = 0;
    assert_fails(parallel_try(3, 3, fail_backwards, &failures), "index 0");
}

TEST(commits_come_in_order)
{
    array_each(jobs, job_counts) {
        struct trace trace = {*jobs, NEVER, NEVER};
        assert_ok(parallel_ordered(*jobs, COUNT, visit_or_fail, commit, &trace));
        assert_committed(&trace, COUNT);
    }
}

TEST(all_that_precedes_a_failure_is_committed_and_nothing_after)
{
    array_each(jobs, job_counts) {
        struct trace body = {*jobs, .failing_body = 101, .failing_commit = NEVER};
        assert_fails(parallel_ordered(*jobs, COUNT, visit_or_fail, commit, &body), "body 101.");
        assert_committed(&body, 101);

        struct trace both = {*jobs, .failing_body = 101, .failing_commit = 100};
        assert_fails(parallel_ordered(*jobs, COUNT, visit_or_fail, commit, &both), "commit 100.");
        assert_committed(&both, 100);
    }
}

static void run_inner_loop(void *context, size_t index, __attribute__((unused)) unsigned worker)
{
    struct trace *trace = (struct trace *)context + index;
    parallel_for(trace->jobs, COUNT, visit, trace);
}

TEST(loops_nest)
{
    struct trace traces[] = {{2}, {3}, {4}};
    parallel_for(2, ARRAY_SIZE(traces), run_inner_loop, traces);
    array_each(trace, traces)
        for (size_t i = 0; i < COUNT; i++)
            assert_int_equal(trace->calls[i], 1);
}

struct lazy {
    struct once once;
    unsigned loads;
    unsigned seen[COUNT];
};

static void use_lazy(void *context, size_t index, __attribute__((unused)) unsigned worker)
{
    struct lazy *lazy = context;
    if (once_begin(&lazy->once)) {
        sched_yield();
        lazy->loads++;
        once_end(&lazy->once);
    }
    lazy->seen[index] = lazy->loads;
}

TEST(once_runs_once_and_the_others_wait)
{
    struct lazy lazy = {0};
    parallel_for(8, COUNT, use_lazy, &lazy);
    array_each(seen, lazy.seen)
        assert_int_equal(*seen, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_index_is_visited_once),
        cmocka_unit_test(a_failure_stops_the_loop),
        cmocka_unit_test(the_lowest_failure_wins_even_when_it_comes_last),
        cmocka_unit_test(commits_come_in_order),
        cmocka_unit_test(all_that_precedes_a_failure_is_committed_and_nothing_after),
        cmocka_unit_test(loops_nest),
        cmocka_unit_test(once_runs_once_and_the_others_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
