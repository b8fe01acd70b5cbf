#include "base/buffer.h"

#include <math.h>
#include <stdio.h>

void buffer_fill(struct buffer *buffer, char character, ptrdiff_t count)
{
    if (count <= 0)
        return;
    vec_reserve(buffer, (size_t)count);
    memset(buffer->items + buffer->count, character, (size_t)count);
    buffer->count += (size_t)count;
}

static inline void add_digits(struct buffer *buffer, uint64_t value, unsigned base, int width)
{
    char digits[20];
    char *end = digits + sizeof(digits);
    char *first = end;
    do {
        *--first = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    buffer_fill(buffer, ' ', width - (end - first));
    buffer_add(buffer, first, (size_t)(end - first));
}

void buffer_add_decimal(struct buffer *buffer, uint64_t value, int width)
{
    add_digits(buffer, value, 10, width);
}

void buffer_add_hex(struct buffer *buffer, uint64_t value, int width)
{
    add_digits(buffer, value, 16, width);
}

void buffer_add_hex_bytes(struct buffer *buffer, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        add_digits(buffer, bytes[i] >> 4, 16, 0);
        add_digits(buffer, bytes[i] & 0xf, 16, 0);
    }
}

void buffer_add_hundredths(struct buffer *buffer, double value, int width)
{
    // Close to a tie the product's own rounding could tip the result, so printf decides.
    double scaled = value * 100;
    if (!(value >= 0 && value < 1e6) || fabs(scaled - floor(scaled) - 0.5) < 1e-6) {
        buffer_format(buffer, "%*.2f", width, value);
        return;
    }
    uint64_t hundredths = (uint64_t)lround(scaled);
    buffer_add_decimal(buffer, hundredths / 100, width - 3);
    char fraction[] = {'.', (char)('0' + hundredths / 10 % 10), (char)('0' + hundredths % 10)};
    buffer_add(buffer, fraction, sizeof(fraction));
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    for (size_t needed = 64;;) {
        vec_reserve(buffer, needed);
        size_t room = buffer->capacity - buffer->count;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(buffer->items + buffer->count, room, format, arguments);
        va_end(arguments);
        if (length < 0)
            out_of_memory();
        if ((size_t)length < room) {
            buffer->count += (size_t)length;
            return;
        }
        needed = (size_t)length + 1;
    }
}

const char *buffer_string(struct buffer *buffer)
{
    vec_reserve(buffer, 1);
    buffer->items[buffer->count] = '\0';
    return buffer->items;
}

char *buffer_release(struct buffer *buffer)
{
    buffer_string(buffer);
    char *string = buffer->items;
    *buffer = (struct buffer){0};
    return string;
}
