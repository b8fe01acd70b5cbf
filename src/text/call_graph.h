// Draws the call graph under a row, in perf's layouts.
#pragma once

#include "base/buffer.h"
#include "view/report_table.h"

void text_add_call_graph(struct buffer *text, const struct report_view *view,
                         const struct table *table, const struct table_row *row, bool colour);
