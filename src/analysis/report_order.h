// The order in which a report's rows are shown.
#pragma once

#include "analysis/report.h"

// Fills `section->shown`.
void report_order_rows(const struct report *report, struct report_section *section);
