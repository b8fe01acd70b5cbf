#include "perfdata/sample_names.h"

#include <elf.h>

#define TEN(prefix)                                                                     \
    prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", prefix "5", prefix "6", \
        prefix "7", prefix "8", prefix "9"
#define TWICE(name) name, name

typedef const char *const register_names[64];

static register_names x86_registers = {
    "AX",           "BX",           "CX",           "DX",           "SI",
    "DI",           "BP",           "SP",           "IP",           "FLAGS",
    "CS",           "SS",           "DS",           "ES",           "FS",
    "GS",           "R8",           "R9",           "R10",          "R11",
    "R12",          "R13",          "R14",          "R15",          [32] = TWICE("XMM0"),
    TWICE("XMM1"),  TWICE("XMM2"),  TWICE("XMM3"),  TWICE("XMM4"),  TWICE("XMM5"),
    TWICE("XMM6"),  TWICE("XMM7"),  TWICE("XMM8"),  TWICE("XMM9"),  TWICE("XMM10"),
    TWICE("XMM11"), TWICE("XMM12"), TWICE("XMM13"), TWICE("XMM14"), TWICE("XMM15")};
static register_names arm64_registers = {TEN("x"), TEN("x1"), TEN("x2"),  "lr",
                                         "sp",     "pc",      [46] = "vg"};
static register_names arm_registers = {TEN("r"), "r10", "fp", "ip", "sp", "lr", "pc"};
static register_names powerpc_registers = {
    TEN("r"), TEN("r1"), TEN("r2"), "r30",   "r31",  "nip", "msr",   "orig_r3", "ctr",
    "link",   "xer",     "ccr",     "softe", "trap", "dar", "dsisr", "sier",    "mmcra"};
static register_names riscv_registers = {"pc", "ra", "sp",  "gp",  "tp", "t0", "t1", "t2",
                                         "s0", "s1", "a0",  "a1",  "a2", "a3", "a4", "a5",
                                         "a6", "a7", "s2",  "s3",  "s4", "s5", "s6", "s7",
                                         "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6"};

static const struct {
    uint16_t machine;
    const char *const *names;
} register_sets[] = {
    {EM_X86_64, x86_registers},  {EM_386, x86_registers},       {EM_AARCH64, arm64_registers},
    {EM_ARM, arm_registers},     {EM_PPC64, powerpc_registers}, {EM_PPC, powerpc_registers},
    {EM_RISCV, riscv_registers},
};

bool sample_next_register(struct sample_registers *registers, uint16_t machine, const char **name,
                          uint64_t *value)
{
    if (!registers->mask || !registers->values.left)
        return false;
    int number = __builtin_ctzll(registers->mask);
    registers->mask &= registers->mask - 1;
    *value = cursor_u64(&registers->values);
    *name = "unknown";
    array_each(set, register_sets)
        if (set->machine == machine && set->names[number])
            *name = set->names[number];
    return true;
}

static unsigned bits(uint64_t word, unsigned first, unsigned count)
{
    return (unsigned)(word >> first) & ((1U << count) - 1);
}

struct branch_traits branch_traits(const struct branch *branch)
{
    static const char *const types[] = {NULL,       "COND", "UNCOND",  "IND",    "CALL",
                                        "IND_CALL", "RET",  "SYSCALL", "SYSRET", "COND_CALL",
                                        "COND_RET", "ERET", "IRQ",     "SERROR", "NO_TX"};
    static const char *const later_types[16] = {"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
                                                "ARCH_2",     "ARCH_3",     "ARCH_4",     "ARCH_5"};
    static const char *const speculations[] = {NULL, "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
                                               "SPEC_CORRECT_PATH"};
    uint64_t flags = branch->flags;
    unsigned type = bits(flags, 20, 4);
    return (struct branch_traits){
        .mispredicted = bits(flags, 0, 1),
        .predicted = bits(flags, 1, 1),
        .in_transaction = bits(flags, 2, 1),
        .aborted = bits(flags, 3, 1),
        .cycles = (uint16_t)bits(flags, 4, 16),
        .type = type < ARRAY_SIZE(types) ? types[type] : later_types[bits(flags, 26, 4)],
        .speculation = speculations[bits(flags, 24, 2)],
        .not_taken = bits(flags, 33, 1),
    };
}
