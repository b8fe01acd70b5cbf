// What every unit test includes: cmocka, checks on errors, and seeded random numbers.
#pragma once

#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_ok(call)                      \
    do {                                     \
        struct error *error_ = (call);       \
        if (error_)                          \
            fail_msg("%s", error_->message); \
    } while (0)

// The call must fail, with `part` in its message.
#define assert_fails(call, part)                                                           \
    do {                                                                                   \
        struct error *error_ = (call);                                                     \
        if (!error_ || !strstr(error_->message, part))                                     \
            fail_msg("wanted '%s', got '%s'", part, error_ ? error_->message : "success"); \
        error_destroy(error_);                                                             \
    } while (0)

// The same seed gives the same numbers on every machine.
static inline uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return *seed ^ *seed >> 32;
}
