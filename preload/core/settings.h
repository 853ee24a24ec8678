// The settings of settings.def: their values, and how text becomes one.
#pragma once

#include <stdint.h>

#include "core/text.h"

#define SETTINGS_PREFIX "FUZZBUDGET_"
// fuzzbudget-link.o sets these for the program's second start: the paths of the library and of the
// budget file.
#define SETTINGS_LINKED_VARIABLE "__FUZZBUDGET_LINKED"
#define SETTINGS_FILE_VARIABLE "__FUZZBUDGET_FILE"
#define SETTINGS_TEXT_MAX 4000 // bytes in a path or a name
#define SETTINGS_EXIT_STATUS 125

enum settings_clock { SETTINGS_CPU, SETTINGS_WALL };
enum settings_action { SETTINGS_ABORT, SETTINGS_FAIL, SETTINGS_LOG };
enum settings_format { SETTINGS_PLAIN, SETTINGS_LIBFUZZER };

enum setting_kind {
    SETTING_SIZE,
    SETTING_LENGTH, // a size that isn't a limit: BUDGET_NONE when it is not given
    SETTING_DURATION,
    SETTING_CHOICE,
    SETTING_SWITCH,
    SETTING_TEXT, // NULL when it is not given
};

#define SETTING_TYPE_SIZE uint64_t
#define SETTING_TYPE_LENGTH uint64_t
#define SETTING_TYPE_DURATION uint64_t
#define SETTING_TYPE_CHOICE uint64_t
#define SETTING_TYPE_SWITCH uint64_t
#define SETTING_TYPE_TEXT const char *

struct settings {
#define SETTING(field, name, flag, kind, argument, fallback, help) SETTING_TYPE_##kind field;
#include "settings.def"
#undef SETTING
};

enum setting_index {
#define SETTING(field, name, flag, kind, argument, fallback, help) SETTING_INDEX_##field,
#include "settings.def"
#undef SETTING
    SETTINGS_COUNT
};

// Arrays, not pointers: the table then needs no relocation when the library loads.
struct setting {
    char name[20];
    char key[20]; // in JSON
    char argument[16];
    char fallback[8];
    enum setting_kind kind;
    unsigned offset;
};

extern const struct setting settings_table[SETTINGS_COUNT];

void settings_set_defaults(struct settings *settings);

// `name` is without the prefix. Returns NULL if there is no such setting.
const struct setting *settings_find(const char *name, size_t length);
const struct setting *settings_nearest(const char *name, size_t length);

// A text value is kept by pointer. A bad value changes nothing and returns false.
bool settings_set(struct settings *settings, const struct setting *setting, const char *value);

// Adds "takes ..., not 'value'", to follow the name under which the user gave the setting.
void settings_explain(struct text *text, const struct setting *setting, const char *value);

// For a setting that isn't text.
static inline uint64_t settings_number(const struct settings *settings, enum setting_index index) {
    return *(const uint64_t *)((const char *)settings + settings_table[index].offset);
}

static inline void settings_set_number(struct settings *settings, enum setting_index index,
                                       uint64_t number) {
    *(uint64_t *)((char *)settings + settings_table[index].offset) = number;
}
