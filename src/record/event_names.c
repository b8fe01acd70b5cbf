#include "record/event_names.h"

#include "base/parse.h"

#include <strings.h>

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

const struct named_event named_events[] = {
    {"cpu-cycles", "cycles", HARDWARE(CPU_CYCLES)},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS)},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES)},
    {"branch-instructions", "branches", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES)},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES)},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES)},
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK)},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK)},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS)},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS)},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ)},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS)},
    {"dummy", NULL, SOFTWARE(DUMMY)},
    {"bpf-output", NULL, SOFTWARE(BPF_OUTPUT)},
    {"cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES)},
    {0},
};

// A row for each value of one byte of the config. The first spelling is the canonical one.
typedef const char *const spellings[6];

static spellings caches[] = {
    {"L1-dcache", "l1-d", "l1d", "L1-data"},
    {"L1-icache", "l1-i", "l1i", "L1-instruction"},
    {"LLC", "L2"},
    {"dTLB", "d-tlb", "Data-TLB"},
    {"iTLB", "i-tlb", "Instruction-TLB"},
    {"branch", "bpu", "btb", "bpc"},
    {"node"},
};
static spellings operations[] = {
    {"load", "loads", "read"},
    {"store", "stores", "write"},
    {"prefetch", "prefetches", "speculative-read", "speculative-load"},
};
static spellings results[] = {
    {"refs", "Reference", "ops", "access"},
    {"misses", "miss"},
};

const char *cache_event_name(uint64_t config, struct arena *arena)
{
    const char *cache = caches[config & 0xff][0];
    const char *const *operation = operations[config >> 8 & 0xff];
    return config >> 16 ? arena_format(arena, "%s-%s-misses", cache, operation[0])
                        : arena_format(arena, "%s-%s", cache, operation[1]);
}

// If `*text` starts with a word of the table, steps over it and its dash, and sets `*row`.
static bool take_word(const char **text, spellings *table, size_t rows, uint64_t *row)
{
    for (size_t i = 0; i < rows; i++) {
        for (const char *const *word = table[i]; *word; word++) {
            size_t length = strlen(*word);
            if (strncasecmp(*text, *word, length) != 0)
                continue;
            const char *end = *text + length;
            if (!*end || (*end == '-' && end[1])) {
                *text = *end ? end + 1 : end;
                *row = i;
                return true;
            }
        }
    }
    return false;
}

static bool parse_cache_event(const char *name, uint64_t *config)
{
    uint64_t cache = 0;
    uint64_t operation = PERF_COUNT_HW_CACHE_OP_READ;
    uint64_t result = PERF_COUNT_HW_CACHE_RESULT_ACCESS;
    if (!take_word(&name, caches, ARRAY_SIZE(caches), &cache))
        return false;
    take_word(&name, operations, ARRAY_SIZE(operations), &operation);
    take_word(&name, results, ARRAY_SIZE(results), &result);
    *config = cache | operation << 8 | result << 16;
    return !*name;
}

bool event_from_name(const char *name, struct event_attr *attr)
{
    for (const struct named_event *row = named_events; row->name; row++) {
        if (strcasecmp(name, row->name) == 0 || (row->alias && strcasecmp(name, row->alias) == 0)) {
            attr->type = row->type;
            attr->config = row->config;
            return true;
        }
    }
    uint64_t config;
    if (parse_cache_event(name, &config))
        attr->type = PERF_TYPE_HW_CACHE;
    else if (*name == 'r' && parse_u64(name + 1, 16, &config))
        attr->type = PERF_TYPE_RAW;
    else
        return false;
    attr->config = config;
    return true;
}
