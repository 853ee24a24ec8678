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

json_t *json_texts(char *const *strings) {
    json_t *array = json_array();
    for (; strings && *strings; strings++)
        json_array_append_new(array, json_text(*strings));
    return array;
}

void json_set_path(json_t *object, const char *key, const char *path) {
    json_t *value = json_text(path);
    bool is_changed = path && strcmp(json_string_value(value), path) != 0;
    json_object_set_new(object, key, value);
    if (!is_changed)
        return;
    FREED char *hex_key = memory_format("%s_hex", key);
    FREED char *hex = memory_zeroed(2 * strlen(path) + 1, 1);
    for (size_t i = 0; path[i]; i++)
        sprintf(hex + 2 * i, "%02x", (unsigned char)path[i]);
    json_object_set_new(object, hex_key, json_string(hex));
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
    return json_pack("{si ss so so}", "schema_version", JSON_SCHEMA_VERSION, "fuzzbudget_version",
                     FUZZBUDGET_RELEASE, "command", json_texts(command), "budget", budget);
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
