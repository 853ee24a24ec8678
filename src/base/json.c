// Our conventions for JSON.
#include "base/json.h"

#include <inttypes.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/quote.h"
#include "core/budget.h"
#include "core/version.h"

#define SAFE_MAX ((UINT64_C(1) << 53) - 1)
#define FILE_MAX (256 * BUDGET_MIB)

void json_set_amount(json_t *object, const char *key, uint64_t amount) {
    json_object_set_new(object, key, json_integer((json_int_t)budget_min(amount, SAFE_MAX)));
    if (amount > SAFE_MAX) {
        FREED char *exact = memory_format("%s_exact", key);
        json_object_set_new(object, exact, json_sprintf("%" PRIu64, amount));
    }
}

void json_set_limit(json_t *object, const char *key, uint64_t limit) {
    if (limit == BUDGET_NONE)
        json_object_set_new(object, key, json_null());
    else
        json_set_amount(object, key, limit);
}

json_t *json_text(const char *string) {
    json_t *value = string ? json_string(string) : json_null();
    if (value)
        return value;
    FREED char *printable = quote_printable(string);
    return json_string(printable);
}

void json_set_path(json_t *object, const char *key, const char *path) {
    json_t *value = json_text(path);
    bool is_changed = path && strcmp(json_string_value(value), path) != 0;
    json_object_set_new(object, key, value);
    if (!is_changed)
        return;
    FREED char *hex_key = memory_format("%s_hex", key);
    FREED char *hex = quote_hex(path, strlen(path));
    json_object_set_new(object, hex_key, json_string(hex));
}

void json_set_paths(json_t *object, const char *key, char *const *paths) {
    json_t *texts = json_array();
    bool is_changed = false;
    for (char *const *path = paths; path && *path; path++) {
        json_t *text = json_text(*path);
        is_changed |= strcmp(json_string_value(text), *path) != 0;
        json_array_append_new(texts, text);
    }
    json_object_set_new(object, key, texts);
    if (!is_changed)
        return;
    json_t *all = json_array();
    for (; *paths; paths++) {
        FREED char *hex = quote_hex(*paths, strlen(*paths));
        json_array_append_new(all, json_string(hex));
    }
    FREED char *hex_key = memory_format("%s_hex", key);
    json_object_set_new(object, hex_key, all);
}

string_list json_get_paths(const json_t *object, const char *key) {
    FREED char *hex_key = memory_format("%s_hex", key);
    const json_t *hex = json_object_get(object, hex_key);
    string_list paths = {0};
    size_t i;
    json_t *item;
    json_array_foreach (hex ? hex : json_object_get(object, key), i, item)
        if (json_is_string(item))
            LIST_ADD(&paths, hex ? quote_from_hex(json_string_value(item), &(size_t){0})
                                 : memory_string(json_string_value(item)));
    return paths;
}

static const char *text_of_sibling(const json_t *object, const char *key, const char *suffix) {
    char name[64];
    snprintf(name, sizeof name, "%s_%s", key, suffix);
    return json_string_value(json_object_get(object, name));
}

char *json_get_path(const json_t *object, const char *key) {
    const char *hex = text_of_sibling(object, key, "hex");
    const char *text = json_string_value(json_object_get(object, key));
    return hex ? quote_from_hex(hex, &(size_t){0}) : text ? memory_string(text) : NULL;
}

uint64_t json_get_amount(const json_t *object, const char *key) {
    const char *exact = text_of_sibling(object, key, "exact");
    double value = json_number_value(json_object_get(object, key));
    return exact              ? strtoull(exact, NULL, 10)
           : value < 0        ? 0
           : value > SAFE_MAX ? SAFE_MAX
                              : (uint64_t)value;
}

uint64_t json_get_limit(const json_t *object, const char *key) {
    return json_is_number(json_object_get(object, key)) ? json_get_amount(object, key)
                                                        : BUDGET_NONE;
}

const char *json_get_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

const char *json_get_interned(const json_t *object, const char *key) {
    const char *text = json_get_text(object, key);
    return *text ? memory_intern(text) : NULL;
}

static const char *used_key(enum resource kind, enum json_style style) {
    return style == JSON_OWN_STYLE ? resources[kind].key : resources[kind].failure_key;
}

static const char *allowed_key(enum resource kind, enum json_style style) {
    return style == JSON_OWN_STYLE ? resources[kind].allowed_key
                                   : resources[kind].failure_allowed_key;
}

void json_set_usage(json_t *object, enum json_style style, const uint64_t used[RESOURCES],
                    const uint64_t allowed[RESOURCES]) {
    EACH_RESOURCE (kind) {
        if (resources[kind].is_optional && allowed[kind] == BUDGET_NONE)
            continue;
        json_set_amount(object, used_key(kind, style), used[kind]);
        json_set_limit(object, allowed_key(kind, style), allowed[kind]);
    }
}

void json_get_usage(const json_t *object, enum json_style style, uint64_t used[RESOURCES],
                    uint64_t allowed[RESOURCES]) {
    EACH_RESOURCE (kind) {
        used[kind] = json_get_amount(object, used_key(kind, style));
        allowed[kind] = json_get_limit(object, allowed_key(kind, style));
    }
}

static bool is_limit(enum setting_index index) {
    return resource_of_setting(index) < RESOURCES;
}

struct settings json_get_budget(const json_t *budget) {
    struct settings settings = {
        .clock = strcmp(json_get_text(budget, "clock"), "wall") ? SETTINGS_CPU : SETTINGS_WALL};
    for (enum setting_index i = 0; i < SETTINGS_COUNT; i++)
        if (is_limit(i))
            settings_set_number(&settings, i, json_get_limit(budget, settings_table[i].key));
    return settings;
}

json_t *json_header(char *const *command, const struct settings *settings) {
    json_t *budget = json_object();
    for (enum setting_index i = 0; i < SETTINGS_COUNT; i++)
        if (is_limit(i) && resource_is_on(settings, resource_of_setting(i)))
            json_set_limit(budget, settings_table[i].key, settings_number(settings, i));
    json_object_set_new(budget, "clock",
                        json_string(settings->clock == SETTINGS_CPU ? "cpu" : "wall"));
    json_t *header = json_pack("{si ss so}", "schema_version", JSON_SCHEMA_VERSION,
                               "fuzzbudget_version", FUZZBUDGET_RELEASE, "budget", budget);
    json_set_paths(header, "command", command);
    return header;
}

bool json_save(const char *path, json_t *value) {
    struct files_output output;
    bool is_open = files_create(&output, path);
    if (is_open) {
        json_dumpf(value, output.file, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
        fputc('\n', output.file);
    }
    json_decref(value);
    return is_open && files_commit(&output);
}

// The keys that json_get_amount and json_get_limit are asked for, in any of our files.
static bool holds_amount(const char *key) {
    static const char keys[] = " schema_version duration duration_ms crash_exit_status shard"
                               " resident_bytes residentBytes turns"
                               " time_ms size firstTime smallestSize maxTraceSize totalBranches"
                               " numberOfCoveredBranches numberOfUniqueFailures totalSavedInputs ";
    char word[32];
    bool holds = snprintf(word, sizeof word, " %s ", key) < (int)sizeof word && strstr(keys, word);
    for (enum setting_index i = 0; i < SETTINGS_COUNT; i++)
        holds = holds || (!strcmp(key, settings_table[i].key) && is_limit(i));
    for (enum json_style style = JSON_OWN_STYLE; style <= JSON_FAILURE_STYLE; style++)
        EACH_RESOURCE (kind)
            holds = holds || !strcmp(key, used_key(kind, style)) ||
                    !strcmp(key, allowed_key(kind, style));
    return holds;
}

// jansson keeps no positions, so this finds the key that is followed by that value.
static unsigned line_of(const char *text, const char *key, const char *value) {
    FREED char *quoted = memory_format("\"%s\"", key);
    const char *first = strstr(text, quoted);
    const char *found = first;
    while (found &&
           !text_after(found + strlen(quoted) + strspn(found + strlen(quoted), ": \t\r\n"), value))
        found = strstr(found + 1, quoted);
    unsigned line = 1;
    for (const char *end = found ? found : first; end && text < end; text++)
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return line;
}

static bool read_amount(const char *path, const char *text, json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    uint64_t amount;
    if (json_is_null(value) || (json_is_number(value) && json_number_value(value) >= 0))
        return true;
    const char *fault =
        number_parse(json_is_string(value) ? json_string_value(value) : "", false, &amount);
    if (!fault)
        return !json_object_set_new(object, key,
                                    json_integer((json_int_t)budget_min(amount, SAFE_MAX)));
    FREED char *shown = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
    return fail("%s:%u: the %s %.40s %s", path, line_of(text, key, shown), key, shown, fault);
}

// Turns amounts that were written as text into numbers, and refuses those that are none.
static bool read_amounts(const char *path, const char *text, json_t *value) {
    size_t i;
    const char *key;
    json_t *item;
    json_array_foreach (value, i, item)
        if (!read_amounts(path, text, item))
            return false;
    json_object_foreach (value, key, item)
        if (!json_is_integer(item) || json_integer_value(item) < 0) {
            if (!(holds_amount(key) ? read_amount(path, text, value, key)
                                    : read_amounts(path, text, item)))
                return false;
        }
    return true;
}

json_t *json_read(const char *path) {
    size_t length;
    FREED char *text = files_read(path, FILE_MAX, &length);
    if (!text)
        return NULL;
    size_t mark = (size_t)(text_first_line(text) - text);
    json_error_t error;
    json_t *value = json_loadb(text + mark, length - mark, 0, &error);
    if (!value)
        fail("%s:%d is not valid JSON: %s", path, error.line, error.text);
    else if (read_amounts(path, text, value))
        return value;
    json_decref(value);
    return NULL;
}

json_t *json_read_own(const char *path, unsigned version) {
    json_t *object = json_read(path);
    uint64_t found = json_get_amount(object, "schema_version");
    if (!object || (found && found <= version))
        return object;
    fail(found ? "%s is from a later release of fuzzbudget"
               : "%s isn't fuzzbudget's: it has no schema_version",
         path);
    json_decref(object);
    return NULL;
}
