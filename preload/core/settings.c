// The settings of settings.def: their values, and how text becomes one.
#include "core/settings.h"

#include "core/budget.h"
#include "core/units.h"

const struct setting settings_table[SETTINGS_COUNT] = {
#define SETTING(field, name, flag, kind, argument, fallback, help) \
    {name, #field, argument, fallback, SETTING_##kind, offsetof(struct settings, field)},
#include "settings.def"
#undef SETTING
};

void settings_set_defaults(struct settings *settings) {
    for (size_t i = 0; i < SETTINGS_COUNT; i++)
        settings_set(settings, &settings_table[i], settings_table[i].fallback);
}

static size_t length_until(const char *string, char stop) {
    size_t length = 0;
    while (string[length] && string[length] != stop)
        length++;
    return length;
}

const struct setting *settings_find(const char *name, size_t length) {
    for (size_t i = 0; i < SETTINGS_COUNT; i++)
        if (length_until(settings_table[i].name, '\0') == length &&
            text_after(name, settings_table[i].name))
            return &settings_table[i];
    return NULL;
}

// Levenshtein's distance, ignoring case.
static uint64_t distance(const char *typed, size_t length, const struct setting *setting) {
    uint64_t row[sizeof setting->name];
    size_t columns = length_until(setting->name, '\0');
    for (size_t j = 0; j <= columns; j++)
        row[j] = j;
    for (size_t i = 0; i < length; i++) {
        uint64_t diagonal = row[0]++;
        for (size_t j = 1; j <= columns; j++) {
            char letter[2] = {setting->name[j - 1], '\0'};
            uint64_t replaced = diagonal + !text_is_word(typed + i, 1, letter);
            diagonal = row[j];
            row[j] = budget_min(replaced, budget_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[columns];
}

const struct setting *settings_nearest(const char *name, size_t length) {
    const struct setting *best = &settings_table[0];
    length = (size_t)budget_min(length, 64);
    for (size_t i = 1; i < SETTINGS_COUNT; i++)
        if (distance(name, length, &settings_table[i]) < distance(name, length, best))
            best = &settings_table[i];
    return best;
}

// `choices` is "a|b|c".
static bool parse_choice(const char *choices, const char *value, uint64_t *index) {
    for (uint64_t i = 0;; i++) {
        size_t length = length_until(choices, '|');
        if (text_is_word(choices, length, value)) {
            *index = i;
            return true;
        }
        if (!choices[length])
            return false;
        choices += length + 1;
    }
}

static bool parse_number(const struct setting *setting, const char *value, uint64_t *number) {
    switch (setting->kind) {
    case SETTING_LENGTH:
        *number = BUDGET_NONE;
        return !*value || (units_parse_size(value, number) && *number != BUDGET_NONE);
    case SETTING_DURATION:
        return units_parse_duration(value, number);
    case SETTING_CHOICE:
        return parse_choice(setting->argument, value, number);
    case SETTING_SWITCH:
        if (!parse_choice("0|1|no|yes|off|on|false|true|", value, number))
            return false;
        *number %= 2;
        return true;
    default:
        return units_parse_size(value, number);
    }
}

bool settings_set(struct settings *settings, const struct setting *setting, const char *value) {
    void *field = (char *)settings + setting->offset;
    if (setting->kind == SETTING_TEXT) {
        if (length_until(value, '\0') > SETTINGS_TEXT_MAX)
            return false;
        *(const char **)field = *value ? value : NULL;
        return true;
    }
    uint64_t number;
    if (!parse_number(setting, value, &number))
        return false;
    *(uint64_t *)field = number;
    return true;
}

void settings_explain(struct text *text, const struct setting *setting, const char *value) {
    switch (setting->kind) {
    case SETTING_SIZE:
        text_add(text, "takes a size below 2^64 (a whole number of bytes, 64K, 1.5 GiB) or none");
        break;
    case SETTING_LENGTH:
        text_add(text, "takes a size below 2^64 (a whole number of bytes, 64K, 1.5 GiB)");
        break;
    case SETTING_DURATION:
        text_add(text, "takes a duration with a unit (us, ms, s, m or h, as in 500ms) or none");
        break;
    case SETTING_CHOICE:
        text_format(text, "takes one of %s", setting->argument);
        break;
    case SETTING_SWITCH:
        text_add(text, "takes 0 or 1");
        break;
    case SETTING_TEXT:
        text_format(text, "takes at most %u bytes", SETTINGS_TEXT_MAX);
        return;
    }
    text_format(text, ", not '%s'", value);
}
