// The options that say what to record, for every command that records.
#pragma once

#include "cli/options.h"
#include "record/options.h"

// Each is over a `struct record_options`.
extern const struct option_spec record_target_specs[];
extern const struct option_spec record_event_specs[];
extern const struct option_spec record_sample_specs[];
extern const struct option_spec record_output_specs[];
