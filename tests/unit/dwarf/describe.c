// Prints what the DWARF layer knows of the hexadecimal addresses on standard input, for the
// end-to-end tests to compare with llvm-symbolizer. Notices go to standard error.
//
//     dwarf_describe lines|inlines JOBS FILE
//
// Each address gets one line of tab-separated fields: its file:line, and for each inlined call,
// innermost first, the function and the file:line of the call.
#include "describe.h"
#include "base/file.h"
#include "base/parse.h"
#include "dwarf/debug_info.h"

#include <stdio.h>

static void read_addresses(u64_vec *addresses)
{
    char text[32];
    uint64_t address;
    while (fgets(text, sizeof(text), stdin) && parse_u64(trim(text), 16, &address))
        vec_push(addresses, address);
}

static void print_line(const struct source_line *line)
{
    printf("%s:%u", line->file ? line->file : "??", line->number);
}

static struct error *describe(const char *path, bool with_inlines,
                              const struct debug_info_options *options)
{
    AUTO_CLOSE int fd = -1;
    struct debug_info *info;
    TRY(file_open(path, &fd, NULL));
    TRY(debug_info_open(fd, path, options, &info));

    AUTO_VEC u64_vec addresses = {0};
    read_addresses(&addresses);
    AUTO_FREE const struct inlined_call **calls =
        NEW_ARRAY(const struct inlined_call *, addresses.count);
    if (with_inlines)
        debug_info_find_inlines(info, addresses.items, addresses.count, calls);
    AUTO_FREE struct source_line *lines = NEW_ARRAY(struct source_line, addresses.count);
    debug_info_find_lines(info, addresses.items, addresses.count, lines);

    for (size_t i = 0; i < addresses.count; i++) {
        print_line(&lines[i]);
        for (const struct inlined_call *call = calls[i]; call; call = call->caller) {
            printf("\t%s\t", call->function);
            print_line(&call->site);
        }
        putchar('\n');
    }
    debug_info_close(info);
    return NULL;
}

int main(int argc, char **argv)
{
    uint64_t jobs;
    if (argc != 4 || !parse_u64(argv[2], 10, &jobs))
        return 2;
    struct notices notices = {0};
    struct debug_info_options options = {(unsigned)jobs, &notices, open_by_name};
    struct error *error = describe(argv[3], equals(argv[1], "inlines"), &options);
    notices_drain(&notices, print_notice);
    notices_deinit(&notices);
    if (error)
        print_notice(error->message);
    return succeeded(error) ? 0 : 1;
}
