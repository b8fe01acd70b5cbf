// Each function named reach_* touches one field, of a global that is reached in its own way.
struct counters {
    long first;
    long second;
    int row[8];
};

#ifdef LIBRARY
struct counters imported;
__thread struct counters imported_local;
#else
extern struct counters imported;
extern __thread struct counters imported_local;
struct counters exported;
struct counters table[16];
static __thread struct counters own_local;
static __thread long own_total;

void reach_exported(long value)
{
    exported.second = value;
}
void reach_imported(long value)
{
    imported.second = value;
}
void reach_table(long i)
{
    table[i].second = i;
}
void reach_row(long i)
{
    exported.row[i] = 1;
}
void reach_own_local(long value)
{
    own_local.second += value;
}
// With two of its own variables, a library asks for the start of its block.
long reach_own_block(long value)
{
    own_local.second += value;
    return own_total += value;
}
void reach_imported_local(long value)
{
    imported_local.second = value;
}

static __attribute__((noinline)) void leave_registers_alone(void)
{
    __asm__ volatile("");
}
// The last two arguments are in registers that no call returns in.
void reach_after_call(long a, long b, long c, struct counters **rows, long i)
{
    leave_registers_alone();
    (*rows)[i].second = a + b + c;
}

long reach_static(long value)
{
    static volatile struct counters hidden;
    return hidden.second = value;
}

#ifdef __x86_64__
// As the kernel spells this_cpu_write() and this_cpu_ptr().
__attribute__((visibility("hidden"))) struct counters per_cpu;
__attribute__((visibility("hidden"))) unsigned long this_cpu_off;

void reach_this_cpu(long value)
{
    __asm__("movq %1, %%gs:%0" : "=m"(per_cpu.second) : "r"(value));
}

static inline unsigned long on_this_cpu(unsigned long address)
{
    __asm__("add %%gs:%1, %0" : "+r"(address) : "m"(this_cpu_off));
    return address;
}

void reach_cpu_pointer(long value)
{
    ((struct counters *)on_this_cpu((unsigned long)&per_cpu))->second = value;
}
#endif

int main(void)
{
    return 0;
}
#endif
