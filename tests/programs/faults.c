// A call tree with an exact profile: each touch of a fresh page is one page fault, in `touch` or
// in code inlined into `mixed`. Build with -fno-omit-frame-pointer and -O0.
//
//     main ─┬─ left ──── touch               400
//           ├─ right ─┬─ touch               200
//           │         └─ (itself)             50
//           ├─ again ─ again ─ again ─ touch 100
//           └─ mixed ─ outer ─ inner         250   (both inlined)
#include <sys/mman.h>
#include <unistd.h>

#define PAGES 1000

static volatile char *next_page;
static long page_size;

#define TOUCH(count)                                          \
    for (int i = 0; i < (count); i++, next_page += page_size) \
    *next_page = 1

static void touch(int count)
{
    TOUCH(count);
}

static void left(void)
{
    touch(400);
}

static void right(void)
{
    touch(200);
    TOUCH(50);
}

static void again(int depth)
{
    if (depth)
        again(depth - 1);
    else
        touch(100);
}

static inline __attribute__((always_inline)) void inner(void)
{
    TOUCH(250); // In inner.
}

static inline __attribute__((always_inline)) void outer(void)
{
    inner(); // In outer.
}

static void mixed(void)
{
    outer(); // In mixed.
}

int main(void)
{
    page_size = sysconf(_SC_PAGESIZE);
    void *pages =
        mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, PAGES * page_size, MADV_NOHUGEPAGE);
    next_page = pages;
    left();
    right();
    again(2);
    mixed();
    return 0;
}
