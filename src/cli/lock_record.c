// singe lock record: `singe record` with the kernel's contention tracepoints.
#include "cli/lock.h"
#include "cli/record.h"

// Unwinding costs time while the lock is contended. This is enough to get past the locking code.
#define BEGIN_DEPTH 16

// singe reads no stack at a wait's end, but perf finds the wait's row by it, within this depth.
#define END_EVENT "lock:contention_end/call-graph=fp,max-stack=8,name=lock:contention_end/"

static struct error *run(const void *parsed, struct invocation *invocation)
{
    struct record_command_options options = *(const struct record_command_options *)parsed;
    struct event_request end = {END_EVENT, .next = options.record.events};
    struct event_request begin = {"lock:contention_begin", .next = &end};
    options.record.events = &begin;
    struct sampling_options *sampling = &options.record.sampling;
    if (sampling->frequency || sampling->period > 1)
        return usage_error(invocation, error_create("-F and -c would leave out events, and waits "
                                                    "can be paired only from all of them"));
    if (sampling->call_graph.mode == CALL_GRAPH_NONE)
        sampling->call_graph = (struct call_graph){CALL_GRAPH_FRAME_POINTER, .depth = BEGIN_DEPTH};
    return record_run(&options, invocation);
}

#define FIELD(name) offsetof(struct record_command_options, name)

const struct command lock_record_command = {
    .name = "lock record",
    .summary = "Record waits for locks into perf.data",
    .operands = "[--] [COMMAND [ARGUMENT...]]",
    .max_operands = SIZE_MAX,
    .operands_end_options = true,
    .groups =
        (const struct option_group[]){
            {"Target", record_target_specs, FIELD(record)},
            {"Further events", record_event_specs, FIELD(record)},
            {"In each sample", record_sample_specs, FIELD(record)},
            {"Output", record_output_specs, FIELD(record)},
            {"Messages", record_message_specs},
            {0},
        },
    .defaults = &(const struct record_command_options){.record.output = "perf.data"},
    .options_size = sizeof(struct record_command_options),
    .examples = "singe lock record ./program\n"
                "singe lock record -a sleep 5\n"
                "singe lock record -p 1234 --call-graph fp,32",
    .run = run,
};
