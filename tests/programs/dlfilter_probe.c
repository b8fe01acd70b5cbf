// A plugin that traces its entry points, and checks the host's contract as it goes. It declares the
// interface itself, at the first version: a smaller perf_dlfilter_al, and no al_cleanup.
//
// Its arguments are the results of start, filter_event_early, filter_event and stop. "odd" stands
// for 1 on every other call, and "interrupt" for Ctrl-C.
#include <assert.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GUARD 0x5a5a5a5a5a5a5a5a

struct al {
    uint32_t size, symoff;
    const char *sym;
    uint64_t addr, sym_start, sym_end;
    const char *dso;
    uint8_t sym_binding, is_64_bit, is_kernel_ip;
    uint32_t buildid_size;
    const uint8_t *buildid;
    uint8_t filtered;
    const char *comm;
};

struct sample {
    uint64_t size_and_latencies, ip, task, time;
};

struct {
    const struct al *(*resolve_ip)(void *ctx);
    const struct al *(*resolve_addr)(void *ctx);
    char **(*args)(void *ctx, int *count);
    int32_t (*resolve_address)(void *ctx, uint64_t address, struct al *al);
    const uint8_t *(*insn)(void *ctx, uint32_t *length);
    const char *(*srcline)(void *ctx, uint32_t *line);
    void *(*attr)(void *ctx);
    int32_t (*object_code)(void *ctx, uint64_t ip, void *bytes, uint32_t size);
} perf_dlfilter_fns;
#define host perf_dlfilter_fns

static _Thread_local int calls[4]; // Another thread would not find start()'s count.
static uint64_t last_ip;

static int result(void *data, void *ctx, int entry_point)
{
    int count;
    char **arguments = host.args(ctx, &count);
    int number = calls[entry_point]++;
    assert(count == 4 && !arguments[4] && data == calls && calls[0] == 1);
    if (strcmp(arguments[entry_point], "interrupt") == 0)
        return number == 0 ? raise(SIGINT) : 0;
    return strcmp(arguments[entry_point], "odd") == 0
               ? number % 2
               : (int)strtol(arguments[entry_point], NULL, 10);
}

static void check_refusals(void *ctx)
{
    struct al al = {sizeof(al)};
    uint32_t number = 1;
    assert(!host.resolve_ip(ctx) && !host.resolve_addr(ctx) && !host.attr(ctx));
    assert(!host.insn(ctx, &number) && number == 0 && !host.srcline(ctx, &number));
    assert(host.resolve_address(ctx, last_ip, &al) == -1);
    assert(host.object_code(ctx, last_ip, &al, 1) == -1);
}

static void check_small_results(const struct sample *sample, void *ctx)
{
    struct {
        struct al al;
        uint64_t guard;
    } old = {{sizeof(old.al)}, GUARD};
    assert(host.resolve_address(ctx, sample->ip, &old.al) == 0);
    assert(old.al.size == sizeof(old.al) && old.guard == GUARD);
    assert(old.al.sym == host.resolve_ip(ctx)->sym && old.al.addr == host.resolve_ip(ctx)->addr);

    struct al tiny = {.size = 16, .addr = GUARD};
    assert(host.resolve_address(ctx, sample->ip, &tiny) == 0);
    assert(tiny.sym == old.al.sym && tiny.addr == GUARD);

    struct {
        struct al al;
        uint64_t priv, unknown;
    } newer = {{sizeof(newer)}, .unknown = GUARD};
    assert(host.resolve_address(ctx, sample->ip, &newer.al) == 0);
    assert(newer.al.size == sizeof(newer) && newer.unknown == GUARD);
}

int start(void **data, void *ctx)
{
    *data = calls;
    check_refusals(ctx);
    puts("start");
    return result(*data, ctx, 0);
}

int filter_event_early(void *data, const struct sample *sample, void *ctx)
{
    last_ip = sample->ip;
    check_refusals(NULL);
    check_small_results(sample, ctx);
    assert(!host.args(ctx, NULL) && !host.insn(ctx, NULL) && !host.srcline(ctx, NULL));
    assert(host.resolve_address(ctx, sample->ip, NULL) == -1);
    printf("early %llu %d\n", (unsigned long long)sample->time, host.resolve_ip(ctx)->filtered);
    return result(data, ctx, 1);
}

// It writes past stdio, as a plugin in another language would.
int filter_event(void *data, const struct sample *sample, void *ctx)
{
    fflush(stdout);
    dprintf(STDOUT_FILENO, "late %llu\n", (unsigned long long)sample->time);
    return result(data, ctx, 2);
}

int stop(void *data, void *ctx)
{
    check_refusals(ctx);
    puts("stop");
    fprintf(stderr, "stopped after %d\n", calls[1]);
    return result(data, ctx, 3);
}

const char *filter_description(const char **long_description)
{
    *long_description = "First line\nSecond line";
    return "Probes the host";
}
