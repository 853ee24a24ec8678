// Settings as the user gave them, and the budget files that hold them.
#include "basics/budget_file.h"

#include <string.h>

#include "basics/fail.h"
#include "basics/files.h"
#include "basics/lines.h"
#include "basics/memory.h"
#include "basics/quote.h"

#define BLANKS " \t"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

bool budget_set(struct budget *budget, const struct setting *setting, const char *value,
                const char *source) {
    value = memory_intern(value);
    if (settings_set(&budget->settings, setting, value)) {
        budget->given[setting - settings_table] = value;
        return true;
    }
    char buffer[512];
    struct text text = TEXT_IN(buffer);
    settings_explain(&text, setting, value);
    return fail("%s %s", source, buffer);
}

void budget_force(struct budget *budget, enum setting_index index, const char *value) {
    budget_set(budget, &settings_table[index], value, settings_table[index].name);
}

bool budget_from_environment(struct budget *budget) {
    *budget = (struct budget){0};
    settings_set_defaults(&budget->settings);
    for (size_t i = 0; i < SETTINGS_COUNT; i++) {
        FREED char *name = memory_format(SETTINGS_PREFIX "%s", settings_table[i].name);
        const char *value = getenv(name);
        if (value && !budget_set(budget, &settings_table[i], value, name))
            return false;
    }
    return true;
}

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

static bool parse_line(void *budget, const char *place, char *line) {
    line += strspn(line, BLANKS);
    if (!*line || *line == '#')
        return true;
    if (!strncmp(line, "export", 6) && strspn(line + 6, BLANKS))
        line += 6 + strspn(line + 6, BLANKS);
    size_t length = strspn(line, NAME_LETTERS);
    char *value = line + length + strspn(line + length, BLANKS);
    if (!length || *value != '=')
        return fail("%s: expected FUZZBUDGET_NAME=value, not '%.80s'", place, line);
    value += 1 + strspn(value + 1, BLANKS);
    line[length] = '\0';

    const char *name = text_after(line, SETTINGS_PREFIX);
    const struct setting *setting = name ? settings_find(name, strlen(name)) : NULL;
    if (!setting) {
        name = strncasecmp(line, SETTINGS_PREFIX, strlen(SETTINGS_PREFIX))
                   ? line
                   : line + strlen(SETTINGS_PREFIX);
        return fail("%s: %.80s is not a setting; did you mean " SETTINGS_PREFIX "%s?", place, line,
                    settings_nearest(name, strlen(name))->name);
    }
    if (!unquote(value))
        return fail("%s: the value of %s has a quote that isn't closed", place, line);
    FREED char *source = memory_format("%s: %s", place, line);
    return budget_set(budget, setting, value, source);
}

bool budget_parse(struct budget *budget, const char *path, char *text, size_t length) {
    return lines_read(path, text, length, parse_line, budget);
}

bool budget_read_file(struct budget *budget, const char *path) {
    size_t length;
    FREED char *text = files_read(path, BUDGET_FILE_MAX, &length);
    if (text && !length)
        tell("%s is empty, so it changes no setting", path);
    return text && budget_parse(budget, path, text, length);
}

void budget_write(FILE *out, const struct budget *budget, const char *prefix) {
    for (size_t i = 0; i < SETTINGS_COUNT; i++)
        if (budget->given[i]) {
            FREED char *value = quote_shell(budget->given[i]);
            fprintf(out, "%sexport " SETTINGS_PREFIX "%s=%s\n", prefix, settings_table[i].name,
                    value);
        }
}
