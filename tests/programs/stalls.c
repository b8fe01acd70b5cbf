// Loops that do little but miss the cache on the field `cold`. The argument names one, and so
// chooses what follows the access that stalls.
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT (1 << 20)
#define KERNEL __attribute__((noinline))

struct record {
    long warm;
    long cold;
    char rest[112];
};

struct chain {
    long warm;
    struct chain *cold;
    char rest[112];
};

static struct record *records;
static struct chain *chain;
volatile long sink, vacancy;

static inline unsigned long after(unsigned long index)
{
    return (index * 1664525 + 1013904223) % COUNT;
}

// Arithmetic follows the load.
KERNEL void arithmetic(void)
{
    unsigned long index = (unsigned long)sink % COUNT;
    for (int i = 0; i < 100000; i++)
        index = after(index + (unsigned long)records[index].cold);
    sink = (long)index;
}

// The load of another field follows, which perf charges.
KERNEL void neighbour(void)
{
    long total = 0;
    volatile struct chain *link = chain;
    for (int i = 0; i < 100000; i++) {
        struct chain *next = link->cold;
        total += link->warm;
        link = next;
    }
    chain = (struct chain *)link;
    sink = total;
}

// The access is a comparison with a constant, and a jump follows.
KERNEL void compare(void)
{
    unsigned long index = (unsigned long)sink % COUNT;
    for (int i = 0; i < 100000; i++) {
        index = after(index);
        if (records[index].cold == 7)
            sink++;
    }
    sink = (long)index;
}

// The comparison is fused with the jump that closes the loop, so the sample falls at its head.
KERNEL void search(void)
{
    long vacant = vacancy;
    unsigned long index = (unsigned long)sink % COUNT;
    do
        index = after(index);
    while (records[index].cold == vacant);
    sink = (long)index;
}

// The load ends one arm of a choice, so the sample falls where the arms join.
KERNEL void join(void)
{
    unsigned long index = (unsigned long)sink % COUNT;
    for (int i = 0; i < 100000; i++) {
        long step = 0;
        const struct record *record = &records[index];
        __asm__ volatile("" : "+r"(step), "+r"(record));
        if (__builtin_expect(i & 7, 1))
            step = record->cold;
        __asm__ volatile("" : "+r"(step));
        index = after(index + (unsigned long)step);
    }
    sink = (long)index;
}

KERNEL void update(void)
{
    unsigned long index = (unsigned long)sink % COUNT;
    for (int i = 0; i < 100000; i++) {
        index = after(index);
        __atomic_fetch_add(&records[index].cold, 1, __ATOMIC_SEQ_CST);
    }
    sink = (long)index;
}

// Nothing waits for a plain store, until the queue of stores is full.
KERNEL void store(void)
{
    unsigned long index = (unsigned long)sink % COUNT;
    for (int i = 0; i < 100000; i++) {
        index = after(index);
        records[index].cold = i;
    }
    sink = (long)index;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } loops[] = {{"arithmetic", arithmetic},
                 {"neighbour", neighbour},
                 {"compare", compare},
                 {"search", search},
                 {"join", join},
                 {"update", update},
                 {"store", store}};
    void *memory = aligned_alloc(128, COUNT * sizeof(struct record));
    records = memory;
    chain = memory;
    int is_chain = count > 1 && strcmp(arguments[1], "neighbour") == 0;
    for (unsigned long i = 0; i < COUNT; i++) {
        if (is_chain)
            chain[i].cold = &chain[after(i)];
        else
            records[i].cold = i == COUNT / 2;
    }

    for (size_t i = 0; count > 1 && i < sizeof(loops) / sizeof(*loops); i++)
        if (strcmp(arguments[1], loops[i].name) == 0)
            for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
                loops[i].run();
    return 0;
}
