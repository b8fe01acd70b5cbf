// Keeps the samples that fell in certain source files or lines.
//
//     singe report --dlfilter by-source.so --dlarg parser/ --dlarg lexer.c:100-180
#include <perf/perf_dlfilter.h>

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct perf_dlfilter_fns perf_dlfilter_fns;

struct selection {
    char *part; // Of a path. NULL ends the list.
    unsigned long first_line, last_line;
};

// PART, PART:LINE or PART:FIRST-LAST.
static int parse(const char *text, struct selection *selection)
{
    *selection = (struct selection){strdup(text), 0, UINT32_MAX};
    if (!selection->part)
        return -ENOMEM;
    char *rest = strrchr(selection->part, ':');
    if (!rest)
        return 0;
    *rest = '\0';
    selection->first_line = selection->last_line = strtoul(rest + 1, &rest, 10);
    if (*rest == '-')
        selection->last_line = strtoul(rest + 1, &rest, 10);
    if (!*rest && selection->first_line && selection->first_line <= selection->last_line)
        return 0;
    fprintf(stderr, "by-source: '%s' is not PART, PART:LINE or PART:FIRST-LAST\n", text);
    return -EINVAL;
}

int stop(void *data, void *ctx)
{
    (void)ctx;
    for (struct selection *selection = data; selection && selection->part; selection++)
        free(selection->part);
    free(data);
    return 0;
}

int start(void **data, void *ctx)
{
    int count;
    char **arguments = perf_dlfilter_fns.args(ctx, &count);
    if (!count) {
        fputs("by-source: give part of a source file's path with --dlarg\n", stderr);
        return -EINVAL;
    }
    struct selection *selections = calloc((size_t)count + 1, sizeof(*selections));
    int result = selections ? 0 : -ENOMEM;
    for (int i = 0; i < count && !result; i++)
        result = parse(arguments[i], &selections[i]);
    if (result)
        stop(selections, ctx);
    else
        *data = selections;
    return result;
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
    (void)sample;
    const struct perf_dlfilter_al *place = perf_dlfilter_fns.resolve_ip(ctx);
    __u32 line;
    const char *path = place && place->dso ? perf_dlfilter_fns.srcline(ctx, &line) : NULL;
    for (const struct selection *selection = data; path && selection->part; selection++)
        if (line >= selection->first_line && line <= selection->last_line &&
            strstr(path, selection->part))
            return 0;
    return 1;
}

const char *filter_description(const char **long_description)
{
    *long_description = "Each --dlarg is part of a path, with :LINE or :FIRST-LAST if wanted.\n"
                        "Inlined code counts where it was written.";
    return "Keep the samples in certain source files or lines";
}
