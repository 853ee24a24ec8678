// Users' text, made safe for where it is going.
#include "base/quote.h"

#include <stdint.h>
#include <string.h>

#include "base/memory.h"

// The length of the printable character that starts here, or 0.
static size_t printable_length(const char *string) {
    static const uint32_t least[] = {0, 0x20, 0xa0, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    size_t length = bytes[0] < 0x7f   ? 1
                    : bytes[0] < 0xc0 ? 0
                    : bytes[0] < 0xe0 ? 2
                    : bytes[0] < 0xf0 ? 3
                    : bytes[0] < 0xf8 ? 4
                                      : 0;
    uint32_t code = length > 1 ? bytes[0] & (0x7fU >> length) : bytes[0];
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool is_character =
        code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) && (code | 1) != 0xffff;
    return code >= least[length] && is_character ? length : 0;
}

bool quote_is_printable(const char *string) {
    for (size_t length = 1; *string && length; string += length)
        length = printable_length(string);
    return !*string;
}

// Each character of `special` is written as the matching item of `escapes`.
static char *escape(const char *string, const char *special, const char *const *escapes) {
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    while (*string) {
        size_t length = printable_length(string);
        const char *found = strchr(special, *string);
        if (found)
            fputs(escapes[found - special], out);
        else if (length)
            fwrite(string, 1, length, out);
        else
            fprintf(out, "\\x%02x", (unsigned char)*string);
        string += length ? length : 1;
    }
    return memory_close(&stream);
}

char *quote_printable(const char *string) {
    return escape(string, "", (const char *[]){""});
}

char *quote_shell(const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*word && !word[strspn(word, plain)])
        return memory_string(word);
    bool printable = quote_is_printable(word);
    FREED char *inner = printable ? escape(word, "'", (const char *[]){"'\\''"})
                                  : escape(word, "'\\", (const char *[]){"\\'", "\\\\"});
    return memory_format("%s'%s'", printable ? "" : "$", inner);
}

char *quote_command(char *const *words) {
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    for (size_t i = 0; words[i]; i++) {
        FREED char *word = quote_shell(words[i]);
        fprintf(out, "%s%s", i ? " " : "", word);
    }
    return memory_close(&stream);
}

char *quote_markup(const char *string) {
    return escape(string, "&<>\"'\n",
                  (const char *[]){"&amp;", "&lt;", "&gt;", "&quot;", "&#39;", "&#10;"});
}

// A spreadsheet would take a leading = + - or @ for a formula.
char *quote_csv(const char *string) {
    FREED char *inner = escape(string, "\"", (const char *[]){"\"\""});
    const char *guard = *inner && strchr("=+-@", *inner) ? "'" : "";
    return memory_format(strpbrk(inner, ",\"") ? "\"%s%s\"" : "%s%s", guard, inner);
}

char *quote_replace(const char *string, const char *from, const char *to) {
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    for (const char *found; (found = strstr(string, from)); string = found + strlen(from))
        fprintf(out, "%.*s%s", (int)(found - string), string, to);
    fputs(string, out);
    return memory_close(&stream);
}

char *quote_hex(const void *data, size_t length) {
    char *hex = memory_zeroed(2 * length + 1, 1);
    for (size_t i = 0; i < length; i++)
        sprintf(hex + 2 * i, "%02x", ((const unsigned char *)data)[i]);
    return hex;
}

char *quote_from_hex(const char *hex, size_t *length) {
    *length = strspn(hex, "0123456789abcdef") / 2;
    char *data = memory_zeroed(*length + 1, 1);
    for (size_t i = 0; i < *length; i++)
        data[i] = (char)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    return data;
}
