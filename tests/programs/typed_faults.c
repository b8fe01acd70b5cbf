// Touches fields an exact number of times: each touch is of a fresh page, so it is one page fault.
//
//     struct order    id              300 stores
//                     price.cents     200 loads and 50 stores
//                     items[].count    70 stores
//                     note            100 loads, in the second cache line
//     struct cell     used             40 stores, through the global `cells`

#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define PAGES 720
#define LARGEST_PAGE 65536
#define CELLS 40

struct price {
    char currency;
    long cents;
};

struct item {
    int kind;
    int count;
};

struct order {
    int id;
    struct price price;
    union {
        long number;
        double weight;
    };
    unsigned urgent : 1;
    struct item items[4];
    long note;
};

struct cell {
    char before[LARGEST_PAGE];
    long used;
};

struct cell cells[CELLS];

#define ALONE __attribute__((noinline))

ALONE void set_id(struct order *order)
{
    order->id = 1; // Sets the id.
}

ALONE long get_cents(const struct order *order)
{
    return order->price.cents; // Gets the cents.
}

ALONE void set_cents(struct order *order)
{
    order->price.cents = 1; // Sets the cents.
}

ALONE void set_count(struct order *order, long index)
{
    order->items[index].count = 1;
}

ALONE long get_note(const struct order *last)
{
    return last->note;
}

ALONE void use_cell(long index)
{
    cells[index].used = 1;
}

#define ON_FRESH_PAGES(count, statement)                  \
    for (long i = 0; i < (count); i++, page += page_size) \
    statement

int main(void)
{
    long page_size = sysconf(_SC_PAGESIZE);
    void *page =
        mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    long sum = 0;
    ON_FRESH_PAGES(300, set_id(page));
    ON_FRESH_PAGES(200, sum += get_cents(page));
    ON_FRESH_PAGES(50, set_cents(page));
    ON_FRESH_PAGES(70, set_count(page, i % 4));
    ON_FRESH_PAGES(100, sum += get_note(page));
    for (long i = 0; i < CELLS; i++)
        use_cell(i);
    return (int)sum;
}
