// Makes one page executable and then the next, as a JIT does, and runs code in both.
// Prints the path of the map that it writes.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Counts its argument down to zero.
#ifdef __x86_64__
static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
static const unsigned loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif

static void compile(char *page, const char *name, FILE *map)
{
    memcpy(page, loop, sizeof(loop));
    __builtin___clear_cache(page, page + sizeof(loop));
    mprotect(page, (size_t)getpagesize(), PROT_READ | PROT_EXEC);
    fprintf(map, "%p %zx %s\n", (void *)page, sizeof(loop), name);
}

int main(void)
{
    char path[64];
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
    puts(path);
    size_t size = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    FILE *map = fopen(path, "w");
    if (!map)
        return 1;
    compile(pages, "first page", map);
    compile(pages + size, "second page", map);
    ((void (*)(long))pages)(100000000);
    ((void (*)(long))(pages + size))(100000000);
    return fclose(map);
}
