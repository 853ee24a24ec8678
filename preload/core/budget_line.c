// The lines of a budget file.
#include "core/budget_line.h"

#include <string.h>

#define BLANKS " \t"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

#define SHOWN_MAX 80 // bytes of a line, in an error

// Undoes a shell's quoting in place, and drops a comment and the blanks at the end. Blanks inside
// the value may be left unquoted, as in 1.5 GiB. Returns false if a quote isn't closed.
static bool unquote(char *value) {
    char *out = value;
    char *end = value;
    char quote = '\0';
    bool after_blank = true;
    for (const char *in = value; *in && (quote || *in != '#' || !after_blank); in++) {
        after_blank = !quote && strchr(BLANKS, *in);
        if (quote ? *in == quote : *in == '"' || *in == '\'') {
            quote = (char)(quote ? '\0' : *in);
        } else {
            in += *in == '\\' && quote != '\'' && in[1] && (!quote || strchr("\"\\$`", in[1]));
            *out++ = *in;
        }
        end = after_blank ? end : out;
    }
    *end = '\0';
    return !quote;
}

static char *shortened(char *string) {
    string[strnlen(string, SHOWN_MAX)] = '\0';
    return string;
}

struct budget_line budget_line_read(char *line, struct text *error) {
    line += strspn(line, BLANKS);
    if (!*line || *line == '#')
        return (struct budget_line){0};
    if (text_after(line, "export") && strspn(line + 6, BLANKS))
        line += 6 + strspn(line + 6, BLANKS);
    size_t length = strspn(line, NAME_LETTERS);
    char *value = line + length + strspn(line + length, BLANKS);
    if (!length || *value != '=') {
        text_format(error, "expected FUZZBUDGET_NAME=value, not '%s'", shortened(line));
        return (struct budget_line){0};
    }
    value += 1 + strspn(value + 1, BLANKS);
    line[length] = '\0';

    const char *name = text_after(line, SETTINGS_PREFIX);
    const struct setting *setting = name ? settings_find(name, strlen(name)) : NULL;
    if (setting && unquote(value))
        return (struct budget_line){setting, value};
    name = text_starts_with_word(line, SETTINGS_PREFIX) ? line + strlen(SETTINGS_PREFIX) : line;
    const char *nearest = settings_nearest(name, strlen(name))->name;
    if (setting)
        text_format(error, "the value of %s has a quote that isn't closed", line);
    else
        text_format(error, "%s is not a setting; did you mean " SETTINGS_PREFIX "%s?",
                    shortened(line), nearest);
    return (struct budget_line){0};
}
