// A script's lines in perf's text.
#pragma once

#include "view/script_page.h"

// Adds the text of `count` lines to the page.
MUST_CHECK struct error *text_add_script(struct script_page *page, const struct script_line *lines,
                                         size_t count);
