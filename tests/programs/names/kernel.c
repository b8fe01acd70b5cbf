// Linked, it stands for a kernel; merely compiled, for a module.
static volatile int sink;

__attribute__((section(".init.text"))) void at_start(void)
{
    sink = 1;
}

void schedule(void)
{
    sink = 2;
}

__attribute__((section(".text.unlikely"), aligned(64))) void rarely(void)
{
    sink = 3;
}
