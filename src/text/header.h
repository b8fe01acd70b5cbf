// What a recording says about itself and its machine: the block that `report --header` prints.
#pragma once

#include "base/buffer.h"
#include "perfdata/recording.h"

// `extended` (-I) adds the long parts: topology, caches, memory nodes and BPF programs.
void text_add_header(struct buffer *text, const struct recording *recording, bool extended);
