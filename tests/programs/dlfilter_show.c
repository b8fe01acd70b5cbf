// A plugin that prints all it can see of each sample, a line for each topic that --dlarg names, and
// drops the sample.
#include <perf/perf_dlfilter.h>

#include <stdio.h>
#include <string.h>

struct perf_dlfilter_fns perf_dlfilter_fns;

typedef const struct perf_dlfilter_sample *sample_t;

#define SHOW(object, field) printf(" " #field "=%llx", (unsigned long long)(object)->field)

static void show_bytes(const char *name, const void *bytes, long size)
{
    printf(" %s=%s", name, bytes ? "" : "NULL");
    for (long i = 0; bytes && i < size; i++)
        printf("%02x", ((const __u8 *)bytes)[i]);
}

static void show_place(const struct perf_dlfilter_al *al)
{
    if (!al) {
        printf(" NULL");
        return;
    }
    SHOW(al, size), SHOW(al, symoff), SHOW(al, addr), SHOW(al, sym_start), SHOW(al, sym_end);
    SHOW(al, sym_binding), SHOW(al, is_64_bit), SHOW(al, is_kernel_ip), SHOW(al, filtered);
    show_bytes("buildid", al->buildid, al->buildid_size);
    printf(" dso=%s comm=%s sym=%s", al->dso ?: "NULL", al->comm ?: "NULL", al->sym ?: "NULL");
}

static void show_fields(sample_t sample, void *ctx)
{
    SHOW(sample, size), SHOW(sample, ins_lat), SHOW(sample, p_stage_cyc), SHOW(sample, ip);
    SHOW(sample, pid), SHOW(sample, tid), SHOW(sample, time), SHOW(sample, addr), SHOW(sample, id);
    SHOW(sample, stream_id), SHOW(sample, period), SHOW(sample, weight), SHOW(sample, transaction);
    SHOW(sample, insn_cnt), SHOW(sample, cyc_cnt), SHOW(sample, cpu), SHOW(sample, flags);
    SHOW(sample, data_src), SHOW(sample, phys_addr), SHOW(sample, data_page_size);
    SHOW(sample, code_page_size), SHOW(sample, cgroup), SHOW(sample, cpumode), SHOW(sample, misc);
    SHOW(sample, addr_correlates_sym), SHOW(sample, machine_pid), SHOW(sample, vcpu);
    show_bytes("raw", sample->raw_data, sample->raw_size);
    show_bytes("brstack", sample->brstack, sample->brstack_nr * sizeof(*sample->brstack));
    printf(" chain=%s", sample->raw_callchain ? "" : "NULL");
    for (__u64 i = 0; sample->raw_callchain && i < sample->raw_callchain_nr; i++)
        printf("%llx,", sample->raw_callchain[i]);
}

static void show_alignment(sample_t sample, void *ctx)
{
    printf(" %zu",
           ((size_t)sample->raw_data | (size_t)sample->brstack | (size_t)sample->raw_callchain) %
               8);
}

static void show_event(sample_t sample, void *ctx)
{
    printf(" %s", sample->event);
}

static void show_attr(sample_t sample, void *ctx)
{
    const struct perf_event_attr *attr = perf_dlfilter_fns.attr(ctx);
    show_bytes("bytes", attr, sizeof(*attr));
}

static void show_ip(sample_t sample, void *ctx)
{
    show_place(perf_dlfilter_fns.resolve_ip(ctx));
}

static void show_addr(sample_t sample, void *ctx)
{
    show_place(perf_dlfilter_fns.resolve_addr(ctx));
}

// The sample's innermost caller, or else an address that nothing maps.
static void show_address(sample_t sample, void *ctx)
{
    struct perf_dlfilter_al al = {.size = sizeof(al)};
    __u64 address = sample->raw_callchain_nr > 2 ? sample->raw_callchain[2] : 8;
    show_place(perf_dlfilter_fns.resolve_address(ctx, address, &al) ? NULL : &al);
    perf_dlfilter_fns.al_cleanup(ctx, &al);
}

static void show_insn(sample_t sample, void *ctx)
{
    __u32 length;
    const __u8 *bytes = perf_dlfilter_fns.insn(ctx, &length);
    show_bytes("bytes", bytes, length);
}

static void show_code(sample_t sample, void *ctx)
{
    __u8 bytes[40];
    int size = perf_dlfilter_fns.object_code(ctx, sample->ip, bytes, sizeof(bytes));
    show_bytes("bytes", size < 0 ? NULL : bytes, size);
    printf(" unmapped=%d", perf_dlfilter_fns.object_code(ctx, 8, bytes, sizeof(bytes)));
}

static void show_line(sample_t sample, void *ctx)
{
    __u32 line;
    const char *path = perf_dlfilter_fns.srcline(ctx, &line);
    printf(" number=%u path=%s", line, path ?: "NULL");
}

static const struct {
    const char *name;
    void (*show)(sample_t sample, void *ctx);
} topics[] = {
    {"fields", show_fields},   {"alignment", show_alignment},
    {"event", show_event},     {"attr", show_attr},
    {"ip", show_ip},           {"addr", show_addr},
    {"address", show_address}, {"insn", show_insn},
    {"code", show_code},       {"line", show_line},
};

int filter_event_early(void *data, sample_t sample, void *ctx)
{
    int count;
    char **names = perf_dlfilter_fns.args(ctx, &count);
    for (int i = 0; i < count; i++) {
        for (size_t topic = 0; topic < sizeof(topics) / sizeof(topics[0]); topic++) {
            if (strcmp(names[i], topics[topic].name) == 0) {
                printf("> %s", names[i]);
                topics[topic].show(sample, ctx);
                putchar('\n');
            }
        }
    }
    return 1;
}
