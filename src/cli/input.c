#include "cli/input.h"

#include "base/parse.h"

#include <sys/stat.h>
#include <unistd.h>

#define FIELD(name) offsetof(struct input_options, name)

const struct option_spec input_option_specs[] = {
    {"input", 'i', OPTION_STRING, FIELD(path), "FILE",
     .help = "The recording (default: perf.data); - reads standard input"},
    {"force", 'f', OPTION_FLAG, FIELD(force), .help = "Open a file that belongs to another user"},
    {"quiet", 'q', OPTION_FLAG, FIELD(quiet), .help = "Leave out headings and warnings"},
    {0},
};

static const char *default_path(void)
{
    struct stat status;
    return fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) ? "-" : "perf.data";
}

struct error *input_open(const struct input_options *options, struct invocation *invocation,
                         struct recording **recording)
{
    invocation->quiet = options->quiet;
    struct recording_options open_options = {
        .force = options->force,
        .notices = &invocation->notices,
    };

    // Lets a test show that chunk boundaries do not change a result.
    uint64_t chunk_size;
    if (parse_u64(getenv("SINGE_CHUNK_SIZE") ?: "", 10, &chunk_size))
        open_options.chunk_size = MIN(chunk_size, 64 * MIB);

    return recording_open(options->path ?: default_path(), &open_options, recording);
}

void input_finish(const struct recording *recording, struct invocation *invocation)
{
    if (recording->incomplete)
        invocation->status = STATUS_INCOMPLETE;
}
