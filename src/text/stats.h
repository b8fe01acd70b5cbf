// How many records of each type a recording has, and how many samples each event: `report --stats`.
#pragma once

#include "base/buffer.h"
#include "perfdata/recording.h"

// The recording must have been read to its end. `skip_empty` leaves out counts of zero.
void text_add_stats(struct buffer *text, const struct recording *recording, bool skip_empty);
