// Finds stalls: keeps each sample that comes long after the previous one of its thread, and prints
// the length of the gap before its line.
//
//     singe script --dlfilter gaps.so --dlarg 5
#include <perf/perf_dlfilter.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

// No thread id reaches this. Only the pages that are touched take memory.
#define PID_MAX_LIMIT (4 * 1024 * 1024)

struct perf_dlfilter_fns perf_dlfilter_fns;

struct gaps {
    double shortest; // In milliseconds, as is the next.
    double current;
    __u64 last_times[PID_MAX_LIMIT];
};

int start(void **data, void *ctx)
{
    int count;
    char **arguments = perf_dlfilter_fns.args(ctx, &count);
    char *rest = NULL;
    double shortest = count ? strtod(arguments[0], &rest) : 10;
    if (count > 1 || !(shortest > 0) || (rest && *rest)) {
        fputs("gaps: the one --dlarg is a number of milliseconds\n", stderr);
        return -EINVAL;
    }
    struct gaps *gaps = calloc(1, sizeof(*gaps));
    if (!gaps)
        return -ENOMEM;
    gaps->shortest = shortest;
    *data = gaps;
    return 0;
}

// A sample that the command line filters out still shows that its thread was running.
int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
    (void)ctx;
    struct gaps *gaps = data;
    if (sample->tid <= 0 || sample->tid >= PID_MAX_LIMIT)
        return 1;
    __u64 *last = &gaps->last_times[sample->tid];
    gaps->current = *last ? (double)(sample->time - *last) / 1e6 : 0;
    *last = sample->time;
    return gaps->current < gaps->shortest;
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
    (void)sample;
    (void)ctx;
    printf("%10.3f ms ", ((const struct gaps *)data)->current);
    return 0;
}

int stop(void *data, void *ctx)
{
    (void)ctx;
    free(data);
    return 0;
}

const char *filter_description(const char **long_description)
{
    *long_description = "A --dlarg gives the shortest gap to show, in milliseconds (10).\n"
                        "With script, each line starts with the gap that came before it.";
    return "Keep each thread's first sample after a stall";
}
