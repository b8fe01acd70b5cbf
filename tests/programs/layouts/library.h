#pragma once

struct totals {
    volatile long hits, misses;
};

extern struct totals exported;
extern struct secret undescribed;
extern __thread struct totals exported_local;

struct totals *make_totals(void);
long touch_in_library(void);
