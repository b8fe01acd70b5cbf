/* SPDX-License-Identifier: MIT */
/*
 * The interface between singe and a --dlfilter plugin. Its names and layouts are perf's, so one
 * shared object serves both tools. Structures only ever grow at their ends, and each says its size.
 */
#ifndef PERF_DLFILTER_H
#define PERF_DLFILTER_H

#include <linux/perf_event.h>
#include <linux/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* This version of the sample has `machine_pid` and `vcpu`. */
#define PERF_DLFILTER_HAS_MACHINE_PID

/* What kind of branch a sample from a hardware trace stands for. */
enum {
    PERF_DLFILTER_FLAG_BRANCH = 0x1,
    PERF_DLFILTER_FLAG_CALL = 0x2,
    PERF_DLFILTER_FLAG_RETURN = 0x4,
    PERF_DLFILTER_FLAG_CONDITIONAL = 0x8,
    PERF_DLFILTER_FLAG_SYSCALLRET = 0x10,
    PERF_DLFILTER_FLAG_ASYNC = 0x20,
    PERF_DLFILTER_FLAG_INTERRUPT = 0x40,
    PERF_DLFILTER_FLAG_TX_ABORT = 0x80,
    PERF_DLFILTER_FLAG_TRACE_BEGIN = 0x100,
    PERF_DLFILTER_FLAG_TRACE_END = 0x200,
    PERF_DLFILTER_FLAG_IN_TX = 0x400,
    PERF_DLFILTER_FLAG_VMENTRY = 0x800,
    PERF_DLFILTER_FLAG_VMEXIT = 0x1000
};

/*
 * One sample; perf_event_open(2) explains the fields. One that was not recorded is 0 or NULL,
 * except that `pid`, `tid`, `time`, `id`, `stream_id`, `cpu` and `vcpu` are then -1, and `data_src`
 * says "not available" in each of its parts.
 */
struct perf_dlfilter_sample {
    __u32 size;        /* Of the host's version of this structure. */
    __u16 ins_lat;     /* The second part of PERF_SAMPLE_WEIGHT_STRUCT, */
    __u16 p_stage_cyc; /* and the third. */
    __u64 ip;
    __s32 pid;
    __s32 tid;
    __u64 time; /* In nanoseconds. */
    __u64 addr;
    __u64 id;
    __u64 stream_id;
    __u64 period;
    __u64 weight;
    __u64 transaction;
    __u64 insn_cnt; /* This, `cyc_cnt` and `flags` come only from hardware traces. */
    __u64 cyc_cnt;
    __s32 cpu;
    __u32 flags;
    __u64 data_src;
    __u64 phys_addr;
    __u64 data_page_size;
    __u64 code_page_size;
    __u64 cgroup;
    __u8 cpumode;             /* PERF_RECORD_MISC_USER, and so on. */
    __u8 addr_correlates_sym; /* Whether resolve_addr() has an answer. */
    __u16 misc;               /* From the record's header. */
    __u32 raw_size;
    const void *raw_data;
    __u64 brstack_nr;
    const struct perf_branch_entry *brstack;
    __u64 raw_callchain_nr;
    const __u64 *raw_callchain; /* Innermost first, with its PERF_CONTEXT_ markers. */
    const char *event;          /* Its name. */
    __s32 machine_pid;          /* For a guest's sample in a hardware trace, */
    __s32 vcpu;                 /* as is this. */
};

/* What lies at an address. `addr`, `sym_start` and `sym_end` count from the start of the file. */
struct perf_dlfilter_al {
    __u32 size; /* Set it to sizeof(struct perf_dlfilter_al) before resolve_address(). */
    __u32 symoff;
    const char *sym; /* NULL if unknown. */
    __u64 addr;
    __u64 sym_start;
    __u64 sym_end;
    const char *dso;  /* NULL if nothing is mapped there. */
    __u8 sym_binding; /* STB_GLOBAL, and so on. */
    __u8 is_64_bit;   /* Of `dso`. */
    __u8 is_kernel_ip;
    __u32 buildid_size;
    const __u8 *buildid;

    /* Only resolve_ip() fills in these two. */
    __u8 filtered;    /* The command line's filters turn the sample away. */
    const char *comm; /* The thread's name. */

    void *priv; /* The host's. */
};

/*
 * To call the host, define a variable of this type named `perf_dlfilter_fns`. It is filled in
 * before start(). `ctx` is the one that your entry point was given.
 *
 * All but args() and al_cleanup() work only during filter_event() and filter_event_early(), and
 * return NULL or -1 at other times. What they point to lasts until that entry point returns.
 */
struct perf_dlfilter_fns {
    /* Describe the sample's `ip` and its `addr`. */
    const struct perf_dlfilter_al *(*resolve_ip)(void *ctx);
    const struct perf_dlfilter_al *(*resolve_addr)(void *ctx);

    /* The values of --dlarg, in order. */
    char **(*args)(void *ctx, int *dlargc);

    /* Describes any address of the sample's process, or of the kernel. Returns 0 or -1. */
    __s32 (*resolve_address)(void *ctx, __u64 address, struct perf_dlfilter_al *al);

    /* The bytes of the instruction at `ip`, or NULL. */
    const __u8 *(*insn)(void *ctx, __u32 *length);

    /* The source file of `ip`, or NULL. */
    const char *(*srcline)(void *ctx, __u32 *line_number);

    /* How the sample's event was set up. */
    struct perf_event_attr *(*attr)(void *ctx);

    /* Copies up to `len` bytes from the file mapped at `ip`. Returns how many, or -1. */
    __s32 (*object_code)(void *ctx, __u64 ip, void *buf, __u32 len);

    /* Releases a result of resolve_address(). Old versions of perf leave this NULL. */
    void (*al_cleanup)(void *ctx, struct perf_dlfilter_al *al);

    void *(*reserved[119])(void *);
};

/*
 * The entry points. Each is optional, and all are called on one thread. A negative result, such as
 * -EINVAL, ends the run with an error.
 */

/* Comes first, and returns 0. The other entry points are given whatever it stores in `*data`. */
int start(void **data, void *ctx);

/* Comes last, once, if start() succeeded. */
int stop(void *data, void *ctx);

/* Sees every sample, in time order. Returns 0 to keep it, or 1 to drop it. */
int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx);

/* The same, for a sample that filter_event_early() and the command line's filters have kept. */
int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx);

/* One line for --list-dlfilters. It may also store a longer text, which -v shows. */
const char *filter_description(const char **long_description);

#ifdef __cplusplus
}
#endif

#endif
