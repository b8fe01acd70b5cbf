#include "record/probe.h"

#include "base/file.h"
#include "record/event_terms.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#define USER_ONLY (ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV)

int event_open(const struct event_attr *attr, uint32_t thread, uint32_t cpu, int leader_fd)
{
    struct event_attr copy = *attr; // The kernel may write to it.
    copy.size = sizeof(copy);
    return (int)syscall(SYS_perf_event_open, &copy, (pid_t)thread, (int)cpu, leader_fd,
                        PERF_FLAG_FD_CLOEXEC);
}

bool event_works(struct event_attr attr, const char *cpus)
{
    attr.flags |= ATTR_DISABLED | USER_ONLY;
    uint32_t cpu = cpus ? (uint32_t)strtoul(cpus, NULL, 10) : NO_ID;
    AUTO_CLOSE int fd = event_open(&attr, 0, cpu, -1);
    if (fd < 0 && errno == EOPNOTSUPP) {
        attr.flags |= ATTR_EXCLUDE_GUEST;
        fd = event_open(&attr, 0, cpu, -1);
    }
    return fd >= 0;
}

static bool kernel_knows(uint64_t flags, uint64_t sample_type, uint64_t read_format)
{
    struct event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                              .config = PERF_COUNT_SW_DUMMY,
                              .flags = flags,
                              .sample_type = sample_type,
                              .read_format = read_format};
    return event_works(attr, NULL) || errno != EINVAL;
}

struct kernel_support probe_kernel(void)
{
    static const uint64_t recent[] = {ATTR_KSYMBOL, ATTR_BUILD_ID,
                                      ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT};
    struct kernel_support support = {.flags = UINT64_MAX, .read_format = UINT64_MAX};
    array_each(flags, recent)
        if (!kernel_knows(*flags, 0, 0))
            support.flags &= ~*flags;
    if (!kernel_knows(0, 0, PERF_FORMAT_LOST))
        support.read_format &= ~(uint64_t)PERF_FORMAT_LOST;
    support.inherited_reads = kernel_knows(ATTR_INHERIT, PERF_SAMPLE_READ | PERF_SAMPLE_TID, 0);
    return support;
}

bool event_fall_back(struct event_spec *event, int code, struct arena *arena)
{
    uint64_t *flags = &event->attr.flags;
    if (code == EACCES || code == EPERM) {
        // Recent kernels want this said, though a sample in user space has no kernel stack.
        if (*flags & ATTR_EXCLUDE_KERNEL && !(*flags & ATTR_EXCLUDE_CALLCHAIN_KERNEL) &&
            event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) {
            *flags |= ATTR_EXCLUDE_CALLCHAIN_KERNEL;
            return true;
        }
        if (event->privilege_chosen || *flags & ATTR_EXCLUDE_KERNEL)
            return false;
        *flags |= USER_ONLY;
        bool has_modifiers = event->attr.type != PERF_TYPE_TRACEPOINT &&
                             event->attr.type != PERF_TYPE_BREAKPOINT && strpbrk(event->name, ":/");
        event->name = arena_format(arena, "%s%su", event->name, has_modifiers ? "" : ":");
        return true;
    }
    if (code == EOPNOTSUPP && !(*flags & (ATTR_EXCLUDE_GUEST | ATTR_EXCLUDE_HOST))) {
        *flags |= ATTR_EXCLUDE_GUEST; // Some PMUs cannot count in a guest at all.
        return true;
    }
    if (code != ESRCH && event->max_precision && attr_precision(&event->attr)) {
        *flags -= UINT64_C(1) << ATTR_PRECISE_SHIFT;
        return true;
    }
    return false;
}

static struct error *explain_denial(const struct event_spec *event, uint32_t thread)
{
    int64_t level = kernel_setting("perf_event_paranoid", 2);
    int needed = 2;
    const char *what = "recording";
    if (event->attr.type == PERF_TYPE_TRACEPOINT) {
        needed = -1;
        what = "a tracepoint";
    } else if (thread == NO_ID) {
        needed = 0;
        what = "recording whole CPUs";
    } else if (!(event->attr.flags & ATTR_EXCLUDE_KERNEL)) {
        needed = 1;
        what = "sampling the kernel";
    }
    if (thread != NO_ID && kill((pid_t)thread, 0) != 0 && errno == EPERM)
        return error_create("thread %u belongs to another user; run singe as that user or as root",
                            thread);
    if (level > needed && geteuid() != 0)
        return error_create("kernel.perf_event_paranoid is %" PRId64 ", which forbids %s; run "
                            "'sudo sysctl kernel.perf_event_paranoid=%d', or run singe as root",
                            level, what, needed);
    return error_create("permission denied, though not by kernel.perf_event_paranoid; a container "
                        "needs CAP_PERFMON and a seccomp profile that allows perf_event_open");
}

static struct error *explain_unsupported(const struct event_spec *event, int code)
{
    const struct event_attr *attr = &event->attr;
    struct event_attr counting = {.type = attr->type, .config = attr->config};
    int64_t max_depth = kernel_setting("perf_event_max_stack", UINT16_MAX);
    if (attr->sample_max_stack > max_depth)
        return error_create("kernel.perf_event_max_stack is %" PRId64 "; raise it with sysctl, or "
                            "ask for shallower stacks",
                            max_depth);
    if (attr_is_for_core(attr) && !event_works(counting, event->cpus))
        return error_create("this machine has no such hardware counter (virtual machines often "
                            "have none); try -e cpu-clock, or see 'singe list'");
    if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
        return error_create("it cannot record these branches here; -b, -j and --call-graph lbr "
                            "need a hardware event on a CPU that keeps branch records");
    if (attr->type == PERF_TYPE_BREAKPOINT)
        return error_create(code == ENOSPC ? "the CPU has no free breakpoint register"
                                           : "the CPU cannot watch this address, length and "
                                             "access; align the address, and try :w or :rw");
    if (attr_precision(attr))
        return error_create("the CPU does not offer this precision; use :P for the best it has");
    if (!event->group_size)
        return error_create("it does not fit in its group (%s); split the group, or add :W to it",
                            strerror(code));
    return error_create("the kernel refuses to sample it (%s); some events can only be counted, "
                        "and some need -a",
                        strerror(code));
}

struct error *event_explain_refusal(const struct event_spec *event, uint32_t thread, int code)
{
    struct error *error;
    if (code == EACCES || code == EPERM)
        error = explain_denial(event, thread);
    else if (code == EMFILE || code == ENFILE)
        error = error_create("too many open files: each event needs one for each thread and CPU; "
                             "raise the hard limit (ulimit -Hn), or use -a or -t");
    else if (code == ENOSYS)
        error = error_create("this kernel lacks perf_event_open (CONFIG_PERF_EVENTS)");
    else if (code == EBUSY)
        error = error_create("another program has exclusive use of the counters");
    else
        error = explain_unsupported(event, code);
    return error_wrap(error, "cannot record %s", event->name);
}
