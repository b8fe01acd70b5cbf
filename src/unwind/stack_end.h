// Why the walk of a stack stopped, with what it takes to say how to get further.
#pragma once

#include "base/util.h"

enum stack_end {
    STACK_COMPLETE,
    STACK_TOO_DEEP,          // For the limit that was asked for.
    STACK_KERNEL_LIMIT,      // Too deep for the kernel's.
    STACK_LBR_FULL,          // Too deep for the processor's.
    STACK_NO_FRAME_POINTERS, // The chain runs into what is not code.
    STACK_NOT_DELIVERED,     // Its deferred part is not in the recording.
    STACK_COPY_TOO_SHORT,
    STACK_NOT_COPIED, // The kernel could not read the rest, or that is on another stack.
    STACK_NOT_MAPPED, // The thread ran where the recording has no mapping.
    STACK_NO_RULE,
    STACK_BINARY_MISSING,
    STACK_UNSUPPORTED, // The unwinder does not know the architecture.
    STACK_END_COUNT,
};

// The most that the kernel copies of a stack.
#define MAX_STACK_COPY 65528

// For STACK_COPY_TOO_SHORT: sizes of a copy.
struct copy_need {
    uint64_t least;  // What the next frame takes.
    uint64_t enough; // For the whole stack, if its end is known; otherwise a guess.
};
