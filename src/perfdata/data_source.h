// Names what the hardware says of a sampled access, PERF_SAMPLE_DATA_SRC, as perf spells it.
#pragma once

#include "base/buffer.h"

// Adds one part of `source`. False, with nothing added, if the sample does not say.
typedef bool data_source_part(struct buffer *text, uint64_t source);

data_source_part data_source_add_level; // "L1 hit", "Remote RAM hit"
data_source_part data_source_add_snoop; // "None", "HitM"
data_source_part data_source_add_tlb;   // "L1 or L2 hit"
data_source_part data_source_add_lock;  // "Yes", "No"

// "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A"
void data_source_describe(struct buffer *text, uint64_t source);
