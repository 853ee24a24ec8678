// Settings as the user gave them, and the budget files that hold them.
#include "base/budget_file.h"

#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/memory.h"
#include "base/quote.h"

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

static bool parse_line(void *budget, const char *place, char *line) {
    char buffer[512];
    struct text error = TEXT_IN(buffer);
    struct budget_line read = budget_line_read(line, &error);
    if (!read.setting)
        return !error.length || fail("%s: %s", place, buffer);
    FREED char *source = memory_format("%s: " SETTINGS_PREFIX "%s", place, read.setting->name);
    return budget_set(budget, read.setting, read.value, source);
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
