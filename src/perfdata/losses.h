// Counts lost samples. A full ring's losses can be told twice: by LOST records as they happen, and
// by the totals that the writer adds as LOST_SAMPLES records at its end. They count once.
#pragma once

#include "perfdata/sideband.h"

enum loss_kind {
    LOSS_RING,     // From LOST records.
    LOSS_SUMMARY,  // The same losses, from the writer's totals.
    LOSS_HARDWARE, // Samples that never reached a ring.
    LOSS_KIND_COUNT,
};

struct loss_counts {
    uint64_t of[LOSS_KIND_COUNT];
};

struct losses {
    struct loss_counts total;
    VEC(struct loss_counts) events;
};

// Takes a LOST or LOST_SAMPLES record.
void losses_add(struct recording *recording, const struct sideband *sideband);

// Brings `lost_samples` up to date, in the recording and in its events.
void losses_publish(struct recording *recording);

// Adds a notice, if any samples were lost.
void losses_report(const struct recording *recording);
