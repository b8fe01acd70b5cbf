// Tells the reasons apart for which an analysis can have nothing to show.
#pragma once

#include "profile/profile.h"

// Fails if the recording has no samples, or if the filters have kept none.
MUST_CHECK struct error *require_samples(const struct profile *profile);
