// tools/lint shows this to the static analyser before each file of the product. The analyser
// ignores returns_nonnull, so it would follow a failure as if it were a success.
#pragma once

#include "../src/base/error.h"

static inline struct error *certain_error(struct error *error)
{
    if (!error)
        __builtin_unreachable();
    return error;
}

#define error_create(...) certain_error(error_create(__VA_ARGS__))
#define error_from_errno(...) certain_error(error_from_errno(__VA_ARGS__))
#define error_wrap(cause, ...)                                          \
    ({                                                                  \
        struct error *cause_ = (cause);                                 \
        cause_ ? certain_error(error_wrap(cause_, __VA_ARGS__)) : NULL; \
    })
