// Keeps the samples that were taken while one of the named functions was on the stack.
//
//     singe annotate --dlfilter called-from.so --dlarg parse_header memcpy
#include <perf/perf_dlfilter.h>

#include <errno.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>

struct perf_dlfilter_fns perf_dlfilter_fns;

int start(void **data, void *ctx)
{
    (void)data;
    int count;
    perf_dlfilter_fns.args(ctx, &count);
    if (!count)
        fputs("called-from: name a function with --dlarg\n", stderr);
    return count ? 0 : -EINVAL;
}

static bool is_in_named_function(__u64 address, void *ctx)
{
    struct perf_dlfilter_al place = {.size = sizeof(place)};
    if (perf_dlfilter_fns.resolve_address(ctx, address, &place) != 0)
        return false;
    int count;
    char **patterns = perf_dlfilter_fns.args(ctx, &count);
    bool found = false;
    for (int i = 0; i < count && place.sym && !found; i++)
        found = fnmatch(patterns[i], place.sym, 0) == 0;
    if (perf_dlfilter_fns.al_cleanup)
        perf_dlfilter_fns.al_cleanup(ctx, &place);
    return found;
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
    (void)data;
    const struct perf_event_attr *attr = perf_dlfilter_fns.attr(ctx);
    if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN) || attr->exclude_callchain_user) {
        fputs("called-from: the samples hold no user call chains; record with -g\n", stderr);
        return -EINVAL;
    }
    // After a marker comes the interrupted address. The rest follow their calls, and a call can be
    // the last instruction of its function.
    bool follows_call = false;
    for (__u64 i = 0; i < sample->raw_callchain_nr; i++) {
        __u64 address = sample->raw_callchain[i];
        bool is_marker = address >= (__u64)PERF_CONTEXT_MAX;
        if (!is_marker && is_in_named_function(address - follows_call, ctx))
            return 0;
        follows_call = !is_marker;
    }
    return 1;
}

const char *filter_description(const char **long_description)
{
    *long_description = "Each --dlarg is a function's name, in which * and ? are wildcards.\n"
                        "It needs the frame-pointer chains of record -g.";
    return "Keep the samples with certain functions on the stack";
}
