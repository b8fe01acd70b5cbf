// Names what the hardware says of a sampled access: the parts of PERF_SAMPLE_DATA_SRC.
// Each name is as perf spells it, or NULL if the sample does not say.
#pragma once

#include "base/arena.h"

// Bits of enum access_direction; 0 if it does not say.
unsigned data_source_direction(uint64_t source);

// "L1 hit", "Remote RAM hit".
const char *data_source_level(uint64_t source, struct arena *storage);

// "None", "HitM".
const char *data_source_snoop(uint64_t source, struct arena *storage);

// "L1 or L2 hit".
const char *data_source_tlb(uint64_t source, struct arena *storage);

// "Yes" or "No".
const char *data_source_locked(uint64_t source);
