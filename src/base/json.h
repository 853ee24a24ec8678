// Our conventions for JSON, on top of jansson.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"
#include "core/resources.h"

#define JSON_SCHEMA_VERSION 1

// JSON numbers are safe only to 2^53, and malloc(-1) is an ordinary finding. A larger amount is
// capped, and KEY_exact holds its digits.
void json_set_amount(json_t *object, const char *key, uint64_t amount);
// The same, but null for no limit.
void json_set_limit(json_t *object, const char *key, uint64_t limit);

// Bytes that aren't UTF-8 become \xNN, and NULL becomes null. If a path was changed like that,
// KEY_hex holds all its bytes.
json_t *json_text(const char *string);
void json_set_path(json_t *object, const char *key, const char *path);
// The same for an array.
void json_set_paths(json_t *object, const char *key, char *const *paths);

// The other way: a new string, or NULL if the key holds none.
char *json_get_path(const json_t *object, const char *key);
string_list json_get_paths(const json_t *object, const char *key);
// These give 0, BUDGET_NONE and "" for a value that is missing or of another type.
uint64_t json_get_amount(const json_t *object, const char *key);
uint64_t json_get_limit(const json_t *object, const char *key);
const char *json_get_text(const json_t *object, const char *key);
// Interned; or NULL if it is missing or empty.
const char *json_get_interned(const json_t *object, const char *key);

// What an execution used and was allowed of each resource. failures.json has Zeugma's style of key.
enum json_style { JSON_OWN_STYLE, JSON_FAILURE_STYLE };
void json_set_usage(json_t *object, enum json_style style, const uint64_t used[RESOURCES],
                    const uint64_t allowed[RESOURCES]);
void json_get_usage(const json_t *object, enum json_style style, uint64_t used[RESOURCES],
                    uint64_t allowed[RESOURCES]);

// The settings that a header's "budget" holds.
struct settings json_get_budget(const json_t *budget);

// A new object with the schema's version, the command and the budget.
json_t *json_header(char *const *command, const struct settings *settings);

// Takes over `value`.
bool json_save(const char *path, json_t *value);
// NULL if it can't be read, which has been said. An amount may be text, as in "1,234".
json_t *json_read(const char *path);
// The same for a file of ours, which must have a schema_version of at most `version`.
json_t *json_read_own(const char *path, unsigned version);
