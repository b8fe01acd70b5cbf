// A JIT with an exact profile. It writes one routine, which touches fresh pages, and logs it in a
// jitdump as `first` (100 page faults), then at the same address as `second` (200), and then moves
// that elsewhere (300 more). For x86-64.
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE ((size_t)4096)

// nop; again: movb $1,(%rdi); add $4096,%rdi; dec %esi; jnz again; ret
static const uint8_t routine[] = {0x90, 0xc6, 0x07, 0x01, 0x48, 0x81, 0xc7, 0x00,
                                  0x10, 0x00, 0x00, 0xff, 0xce, 0x75, 0xf2, 0xc3};

static FILE *dump;

static void put32(uint32_t value)
{
    fwrite(&value, sizeof(value), 1, dump);
}

static void put64(uint64_t value)
{
    fwrite(&value, sizeof(value), 1, dump);
}

static void begin_record(uint32_t type, size_t body_size)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    put32(type);
    put32(16 + body_size);
    put64(now.tv_sec * UINT64_C(1000000000) + now.tv_nsec);
}

static void log_line(uint64_t address, uint32_t line, const char *file)
{
    put64(address);
    put32(line);
    put32(0);
    fwrite(file, strlen(file) + 1, 1, dump);
}

static void log_load(uint64_t address, uint64_t index, const char *name)
{
    begin_record(2, 16 + 16 + sizeof("script.toy") + 16 + sizeof("\xff"));
    put64(address);
    put64(2);
    log_line(address, 10 * index, "script.toy");
    log_line(address + 1, 10 * index + 1, "\xff");

    begin_record(0, 40 + strlen(name) + 1 + sizeof(routine));
    const uint64_t fields[] = {0, address, address, sizeof(routine), index};
    fwrite(fields, sizeof(fields), 1, dump);
    fwrite(name, strlen(name) + 1, 1, dump);
    fwrite(routine, sizeof(routine), 1, dump);
}

static void run(uint8_t *code, int pages)
{
    char *fresh =
        mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(fresh, pages * PAGE, MADV_NOHUGEPAGE);
    memcpy(code, routine, sizeof(routine));
    usleep(20000);
    ((void (*)(char *, int))code)(fresh, pages);
    usleep(20000);
}

int main(void)
{
    char path[32];
    snprintf(path, sizeof(path), "jit-%d.dump", getpid());
    dump = fopen(path, "w+");
    const uint32_t header[] = {0x4a695444, 1, 40, 62, 0, getpid(), 0, 0, 0, 0};
    if (!dump || fwrite(header, sizeof(header), 1, dump) != 1)
        return 1;
    uint8_t *code =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
        return 1;

    uint64_t address = (uintptr_t)code;
    log_load(address, 1, "first");
    run(code, 100);
    log_load(address, 2, "second");
    run(code, 200);

    begin_record(1, 48);
    const uint64_t move[] = {0, address + 64, address, address + 64, sizeof(routine), 2};
    fwrite(move, sizeof(move), 1, dump);
    run(code + 64, 300);
    return fclose(dump);
}
