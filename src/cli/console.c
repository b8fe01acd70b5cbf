#include "cli/console.h"

#include "base/parse.h"
#include "text/terminal.h"

#include <stdio.h>
#include <unistd.h>

#define LARGE_BUFFER_SIZE (64 * KIB)

static struct error *write_failure(void)
{
    return error_from_errno("cannot write to standard output");
}

struct error *console_write_rest(const struct buffer *text, size_t start)
{
    size_t size = text->count - start;
    return size && fwrite(text->items + start, 1, size, stdout) != size ? write_failure() : NULL;
}

struct error *console_write(struct buffer *text)
{
    struct error *error = console_write_rest(text, 0);
    text->count = 0;
    return error;
}

struct error *console_flush(void)
{
    return fflush(stdout) != 0 || ferror(stdout) ? write_failure() : NULL;
}

void console_enlarge_buffer(void)
{
    // stdout holds on to it until the process ends.
    if (!isatty(STDOUT_FILENO))
        setvbuf(stdout, xmalloc(LARGE_BUFFER_SIZE), _IOFBF, LARGE_BUFFER_SIZE);
}

void console_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = xvformat(format, arguments);
    va_end(arguments);

    AUTO_BUFFER struct buffer line = {0};
    text_add_name(&line, message);
    fprintf(stderr, "singe: %s\n", buffer_string(&line));
}

bool console_wants_colour(enum colour_mode mode)
{
    if (mode != COLOUR_AUTO)
        return mode == COLOUR_ALWAYS;
    bool refused = *(getenv("NO_COLOR") ?: "") || equals(getenv("TERM") ?: "", "dumb");
    return !refused && isatty(STDOUT_FILENO);
}
