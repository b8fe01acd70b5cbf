// Passes through every kind of frame, for a tracer that steps from tour() to the end of the process
// and sends SIGUSR1 now and then. With OWN_RESTORER, the handler returns to code without call frame
// information, as under musl and arm64's vdso.
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline))

static volatile long sink = 3;

FUNCTION void leaf(volatile char *bytes)
{
    *bytes = 1;
}

FUNCTION long saves_registers(long depth)
{
    long a = sink, b = sink, c = sink, d = sink, e = sink, f = sink;
    if (depth)
        sink = saves_registers(depth - 1);
    return (((a * sink + b) * sink + c) * sink + d) * e + f;
}

// GCC keeps the caller's stack pointer in another register, and describes that by expressions.
FUNCTION void realigns(long size)
{
    _Alignas(64) char aligned[64];
    char sized[size];
    leaf(aligned);
    leaf(sized);
    saves_registers(1);
    sink = 3;
}

FUNCTION void needs_frame_pointer(long size)
{
    char sized[size];
    realigns(size);
    leaf(sized);
}

FUNCTION static int compare(const void *a, const void *b)
{
    return *(const char *)a - *(const char *)b;
}

FUNCTION void ends_in_a_jump(char *text)
{
    qsort(text, 3, 1, compare);
}

FUNCTION _Noreturn void finish(void)
{
    exit(0);
}

FUNCTION void tour(void)
{
    char text[] = "cab";
    struct timespec resolution;
    needs_frame_pointer(sink);
    ends_in_a_jump(text);
    clock_getres(CLOCK_MONOTONIC, &resolution); // In the vdso.
    finish();                                   // Its return address is past this function.
}

FUNCTION static void handle(int number)
{
    char byte = (char)number;
    leaf(&byte);
}

#ifdef OWN_RESTORER
void restorer(void);
#ifdef __aarch64__
__asm__(".text; nop; restorer: mov x8, #139; svc #0");
#else
__asm__(".text; nop; restorer: movq $15, %rax; syscall");
#endif

static void install_handler(void)
{
    const unsigned long has_restorer = 0x04000000;
    unsigned long action[] = {(unsigned long)handle, has_restorer, (unsigned long)restorer, 0};
    syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, sizeof(action[3]));
}
#else
static void install_handler(void)
{
    signal(SIGUSR1, handle);
}
#endif

int main(void)
{
    install_handler();
#ifdef __x86_64__
    __asm__ volatile("int3" ::: "memory");
#endif
    tour();
}
