// Spends its time in spin(), which it reaches in the way that its argument names.
// Usage: scenes SCENE [LIBRARY]. The library is this file too, built with LIBRARY defined.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline))
#define CPU_TIME (CLOCKS_PER_SEC / 25)

static volatile unsigned long sink;

#ifdef LIBRARY
void in_library(void (*callback)(void))
{
    callback();
    sink++;
}
#else
static char **arguments;
static char other_stack[1 << 16];

FUNCTION void spin(void)
{
    for (clock_t end = clock() + CPU_TIME; clock() < end;)
        for (unsigned long i = 0; i < 1000000; i++)
            sink += i;
}

FUNCTION void inner(void)
{
    spin();
    sink++; // Keeps the call from becoming a jump.
}

FUNCTION void *in_thread(void *unused)
{
    inner();
    return unused;
}

FUNCTION void thread(void)
{
    pthread_t handle;
    pthread_create(&handle, NULL, in_thread, NULL);
    pthread_join(handle, NULL);
}

FUNCTION void forks(void)
{
    if (fork() == 0) {
        inner();
        _exit(0);
    }
    wait(NULL);
    sink++;
}

FUNCTION void execs(void)
{
    execl(arguments[0], arguments[0], "forks", NULL);
}

FUNCTION void loads(void)
{
    void (*in_library)(void (*)(void)) = dlsym(dlopen(arguments[2], RTLD_NOW), "in_library");
    in_library(inner);
    sink++;
}

FUNCTION void handler(int number)
{
    inner();
    sink += number;
}

FUNCTION void signals(void)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
    sink++;
}

FUNCTION void alternate_stack(void)
{
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof(other_stack)}, NULL);
    signals();
    sink++;
}

FUNCTION void coroutine(void)
{
    static ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = other_stack, .ss_size = sizeof(other_stack)};
    callee.uc_link = &caller;
    makecontext(&callee, inner, 0);
    swapcontext(&caller, &callee);
    sink++;
}

FUNCTION void large_frame(void)
{
    volatile char array[20 << 10];
    for (size_t i = 0; i < sizeof(array); i++)
        array[i] = 0;
    inner();
    sink += array[0];
}

FUNCTION void run_generated(const char *code, size_t size)
{
    void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, size);
    mprotect(page, size, PROT_READ | PROT_EXEC);
    ((void (*)(void (*)(void)))page)(inner);
    sink++;
}

FUNCTION void jit(void)
{
    // push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret
    run_generated("\x55\x48\x89\xe5\xff\xd7\x5d\xc3", 8);
    sink++;
}

// Its frame pointer points at what looks like a frame, with a function's address for a return.
FUNCTION void careless_jit(void)
{
    // push %rbp; push %rdi; push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; pop %rdi; pop %rbp; ret
    run_generated("\x55\x57\x55\x48\x89\xe5\xff\xd7\x5d\x5f\x5d\xc3", 12);
    sink++;
}

FUNCTION void reads(void)
{
    int zero = open("/dev/zero", O_RDONLY);
    for (clock_t end = clock() + CPU_TIME; clock() < end;)
        sink += read(zero, other_stack, sizeof(other_stack));
}

#define SCENE(name)                  \
    if (strcmp(argv[1], #name) == 0) \
    name()

int main(int argc, char **argv)
{
    arguments = argv;
    SCENE(inner);
    SCENE(thread);
    SCENE(forks);
    SCENE(execs);
    SCENE(loads);
    SCENE(signals);
    SCENE(alternate_stack);
    SCENE(coroutine);
    SCENE(large_frame);
    SCENE(jit);
    SCENE(careless_jit);
    SCENE(reads);
    return argc < 2;
}
#endif
