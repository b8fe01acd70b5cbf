// Writes listings as the JSON document that docs/json.md describes, a function at a time.
#pragma once

#include "view/listing.h"

// Opens the document. The caller writes the functions, the commas between them, and then the end.
void json_begin_listings(struct buffer *text, const struct recording *recording,
                         const struct event_columns *columns, enum percent_type percent_type);
void json_add_listing(struct buffer *text, const struct listing *listing);
void json_end_listings(struct buffer *text);
