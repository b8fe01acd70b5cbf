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

// Names each bit that is set, from a list that ends with NULL. A bit named "" is passed over.
static bool add_alternatives(struct buffer *text, unsigned set, const char *const *names)
{
    bool any = false;
    for (; *names; names++, set >>= 1) {
        if (set & 1 && **names) {
            buffer_add_string(text, any ? " or " : "");
            buffer_add_string(text, *names);
            any = true;
        }
    }
    return any;
}

static void add_level(struct buffer *text, uint64_t source)
{
    static const char *const by_number[16] = {NULL,
                                              "L1",
                                              "L2",
                                              "L3",
                                              "L4",
                                              "L2 MHB",
                                              "Memory-side Cache",
                                              "Unknown level 7",
                                              "Uncached",
                                              "CXL",
                                              "I/O",
                                              "Any cache",
                                              "LFB/MAB",
                                              "RAM",
                                              "PMEM"};
    static const char *const by_bit[] = {"",
                                         "",
                                         "",
                                         "L1",
                                         "LFB/MAB",
                                         "L2",
                                         "L3",
                                         "Local RAM",
                                         "Remote RAM (1 hop)",
                                         "Remote RAM (2 hops)",
                                         "Remote Cache (1 hop)",
                                         "Remote Cache (2 hops)",
                                         "I/O",
                                         "Uncached",
                                         NULL};
    static const char *const hops[8] = {NULL, "core, same node ", "node, same socket ",
                                        "socket, same board ", "board "};
    unsigned levels = bits(source, 5, 14);
    const char *numbered = by_number[bits(source, 33, 4)];
    if (numbered) {
        buffer_add_string(text, bits(source, 37, 1) ? "Remote " : "");
        buffer_add_string(text, hops[bits(source, 43, 3)] ?: "");
        buffer_add_string(text, numbered);
    } else if (!add_alternatives(text, levels, by_bit)) {
        buffer_add_string(text, "N/A");
        return;
    }
    buffer_add_string(text, levels & PERF_MEM_LVL_HIT    ? " hit"
                            : levels & PERF_MEM_LVL_MISS ? " miss"
                                                         : " ");
}

void data_source_describe(struct buffer *text, uint64_t source)
{
    static const char *const operations[] = {"N/A", "LOAD", "STORE", "PFETCH", "EXEC", "No"};
    static const char *const snoops[] = {"N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer", NULL};
    static const char *const lookups[] = {"N/A", "", "", "L1", "L2", "Walker", "Fault", NULL};
    static const char *const locks[] = {"No", "N/A", "Yes", "N/A"};
    static const char *const blocks[] = {" N/A", " Data", " Addr", " Data Addr"};

    buffer_add_string(text, "|OP ");
    buffer_add_string(text, operations[__builtin_ctz(bits(source, 0, 5) | 1U << 5)]);
    buffer_add_string(text, "|LVL ");
    add_level(text, source);
    buffer_add_string(text, "|SNP ");
    if (!add_alternatives(text, bits(source, 19, 5) | bits(source, 38, 2) << 5, snoops))
        buffer_add_string(text, "N/A");
    buffer_add_string(text, "|TLB ");
    unsigned lookup = bits(source, 26, 7);
    if (!add_alternatives(text, lookup, lookups))
        buffer_add_string(text, "N/A");
    buffer_add_string(text, lookup & PERF_MEM_TLB_HIT ? " hit" : "");
    buffer_add_string(text, lookup & PERF_MEM_TLB_MISS ? " miss" : "");
    buffer_add_string(text, "|LCK ");
    buffer_add_string(text, locks[bits(source, 24, 2)]);
    buffer_add_string(text, "|BLK ");
    buffer_add_string(text, blocks[bits(source, 40, 1) ? 0 : bits(source, 41, 2)]);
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
