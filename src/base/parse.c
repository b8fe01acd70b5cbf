#include "base/parse.h"

#include <ctype.h>
#include <errno.h>

#define NUMBER_LIST_LIMIT (1u << 22)

bool ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && equals(string + length - suffix_length, suffix);
}

char *trim(char *string)
{
    while (isspace((unsigned char)*string))
        string++;
    char *end = string + strlen(string);
    while (end > string && isspace((unsigned char)end[-1]))
        *--end = '\0';
    return string;
}

bool parse_u64(const char *text, int base, uint64_t *value)
{
    // strtoull() would also take white space and a minus sign.
    if (!isxdigit((unsigned char)*text))
        return false;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, base);
    return errno == 0 && *end == '\0';
}

char *next_item(char **rest, const char *separators)
{
    while (*rest) {
        char *item = trim(strsep(rest, separators));
        if (*item)
            return item;
    }
    return NULL;
}

char *text_start(struct buffer *contents)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    bool marked = after_prefix(buffer_string(contents), byte_order_mark);
    return contents->items + (marked ? strlen(byte_order_mark) : 0);
}

struct error *parse_number_list(const char *text, uint32_t largest, u32_vec *numbers)
{
    AUTO_FREE char *copy = xstrdup(text);
    size_t before = numbers->count;
    for (char *rest = copy, *item; (item = next_item(&rest, ", \t\r\n"));) {
        const char *low = strsep(&item, "-");
        uint64_t first;
        uint64_t last;
        if (!parse_u64(low, 10, &first) || !parse_u64(item ? item : low, 10, &last) || first > last)
            return error_create("'%s' is not a list of numbers such as 0,2-5", text);
        if (last > largest)
            return error_create("'%s' goes past the limit of %u", text, largest);
        if (numbers->count + (last - first) >= NUMBER_LIST_LIMIT)
            return error_create("'%s' names more than %u numbers", text, NUMBER_LIST_LIMIT);
        for (uint64_t number = first; number <= last; number++)
            vec_push(numbers, (uint32_t)number);
    }
    return numbers->count > before ? NULL : error_create("the list is empty");
}
