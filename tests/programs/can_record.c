// Prints why the kernel refuses the plainest recording, or nothing if it allows it.
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER0,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .exclude_kernel = 1,
    };
    if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0)
        puts(strerror(errno));
    return 0;
}
