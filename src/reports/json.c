// Our conventions for JSON.
#include "reports/json.h"

#include <inttypes.h>
#include <string.h>

#include "basics/fail.h"
#include "basics/files.h"
#include "basics/memory.h"
#include "basics/quote.h"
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

json_t *json_header(char *const *command, const struct settings *settings) {
    json_t *budget = json_object();
    json_set_limit(budget, "bytes", settings->bytes);
    json_set_limit(budget, "bytes_per_byte", settings->bytes_per_byte);
    json_set_limit(budget, "bytes_max", settings->bytes_max);
    json_set_limit(budget, "time_ns", settings->time_ns);
    json_set_limit(budget, "time_per_mib_ns", settings->time_per_mib_ns);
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

json_t *json_read(const char *path) {
    size_t length;
    FREED char *text = files_read(path, FILE_MAX, &length);
    json_error_t error;
    json_t *value = text ? json_loadb(text, length, 0, &error) : NULL;
    if (text && !value)
        fail("%s:%d is not valid JSON: %s", path, error.line, error.text);
    return value;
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
