// Text built in a fixed buffer.
#include "core/text.h"

#include "core/budget.h"

struct text text_in(char *buffer, size_t capacity) {
    buffer[0] = '\0';
    return (struct text){.data = buffer, .capacity = capacity};
}

static void add_char(struct text *text, char character) {
    if (text->length + 1 >= text->capacity) {
        text->truncated = true;
        return;
    }
    text->data[text->length++] = character;
    text->data[text->length] = '\0';
}

void text_add_bytes(struct text *text, const char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++)
        add_char(text, bytes[i]);
}

void text_add(struct text *text, const char *string) {
    while (*string)
        add_char(text, *string++);
}

static void add_number(struct text *text, uint64_t value, unsigned base, unsigned width) {
    char digits[20];
    unsigned count = 0;
    do {
        digits[count++] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    for (; width > count; width--)
        add_char(text, '0');
    while (count)
        add_char(text, digits[--count]);
}

static void add_escaped(struct text *text, const char *string) {
    for (; *string; string++) {
        unsigned char byte = (unsigned char)*string;
        if (byte < ' ' || byte == 0x7f) {
            text_add(text, "\\x");
            add_number(text, byte, 16, 2);
        } else {
            add_char(text, *string);
        }
    }
}

void text_vformat(struct text *text, const char *format, va_list arguments) {
    for (; *format; format++) {
        if (*format != '%' || *++format == '%') {
            add_char(text, *format);
            continue;
        }
        unsigned width = 0;
        unsigned longs = 0;
        for (; *format >= '0' && *format <= '9'; format++)
            width = width * 10 + (unsigned)(*format - '0');
        for (; *format == 'l'; format++)
            longs++;
        if (*format == 's') {
            add_escaped(text, va_arg(arguments, const char *));
            continue;
        }
        uint64_t value = longs == 0   ? va_arg(arguments, unsigned)
                         : longs == 1 ? va_arg(arguments, unsigned long)
                                      : va_arg(arguments, unsigned long long);
        add_number(text, value, *format == 'x' ? 16 : 10, width);
    }
}

void text_format(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

const char *text_after(const char *string, const char *prefix) {
    for (; *prefix; prefix++, string++)
        if (*string != *prefix)
            return NULL;
    return string;
}

bool text_starts_with_any(const char *string, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text_after(string, prefixes[i]))
            return true;
    return false;
}

static int lower(char character) {
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

bool text_is_word(const char *string, size_t length, const char *word) {
    for (size_t i = 0; i < length; i++)
        if (!word[i] || lower(string[i]) != lower(word[i]))
            return false;
    return !word[length];
}

bool text_starts_with_word(const char *string, const char *word) {
    for (; *word; word++, string++)
        if (lower(*string) != lower(*word))
            return false;
    return true;
}

static unsigned digit_value(char digit) {
    return digit >= '0' && digit <= '9'   ? (unsigned)(digit - '0')
           : digit >= 'a' && digit <= 'f' ? (unsigned)(digit - 'a' + 10)
                                          : UINT8_MAX;
}

uint64_t text_read_number(const char **string, unsigned base) {
    uint64_t value = 0;
    for (; digit_value(**string) < base; ++*string)
        value = budget_add(budget_multiply(value, base), digit_value(**string));
    return value;
}

uint64_t text_read_field(const char **string) {
    uint64_t value = text_read_number(string, 16);
    *string += **string == ':';
    return value;
}

char *text_first_line(char *text) {
    return text + (text_after(text, "\xef\xbb\xbf") ? 3 : 0);
}

char *text_cut_line(char *line) {
    char *end = line;
    while (*end && *end != '\r' && *end != '\n')
        end++;
    char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    *end = '\0';
    return next;
}
