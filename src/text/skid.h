// The line by which every view of types says that samples were moved.
#pragma once

#define SKID_NOTE                                                                       \
    "# Skid correction is on: an imprecise sample counts for the access that stalled, " \
    "not for the instruction after it (--no-skid)\n"
