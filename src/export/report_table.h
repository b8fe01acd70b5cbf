// A report as JSON, in the shape that docs/json.md describes.
#pragma once

#include "base/buffer.h"
#include "view/report_table.h"

void json_add_report(struct buffer *text, const struct report_view *view);
