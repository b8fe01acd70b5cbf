// A recording's events in perf's words: their attributes, their groups, and what `evlist` prints.
#pragma once

#include "base/buffer.h"
#include "perfdata/recording.h"

// Adds each field of an event's attribute that is set, as "NAME" `assignment` "VALUE", with commas
// between them.
void text_add_attr(struct buffer *text, const struct recording *recording, uint32_t event,
                   const char *assignment);

// The same for an attribute that is in no recording yet.
void text_add_bare_attr(struct buffer *text, const struct event_attr *attr);

// Adds "NAME{leader,member}".
void text_add_group(struct buffer *text, const struct recording *recording, uint32_t leader);

struct event_list_style {
    bool frequency;
    bool attributes;
    bool groups;
    bool trace_fields;
    bool tips; // Ends with the options that would show more.
};

void text_add_event_list(struct buffer *text, const struct recording *recording,
                         struct event_list_style style);
