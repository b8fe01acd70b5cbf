// Ingest for a request that has a judge. The samples come from the ordered stream, so that the
// judge sees them in time order; those that it keeps are then walked and counted in parallel.
#pragma once

#include "profile/ingest.h"

// Gives the profile its timeline and images, sets up MAX_JOBS `ingesters`, and feeds them.
MUST_CHECK struct error *judged_ingest(struct profile *profile,
                                       const struct profile_request *request,
                                       struct ingester *ingesters);
