// Our conventions for JSON, on top of jansson.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/settings.h"

#define JSON_SCHEMA_VERSION 1

// JSON numbers are safe only to 2^53, and malloc(-1) is an ordinary finding. A larger amount is
// capped, and KEY_exact holds its digits.
void json_set_amount(json_t *object, const char *key, uint64_t amount);
// The same, but null for no limit.
void json_set_limit(json_t *object, const char *key, uint64_t limit);

// Bytes that aren't UTF-8 become \xNN, and NULL becomes null. If a path was changed like that,
// KEY_hex holds all its bytes.
json_t *json_text(const char *string);
json_t *json_texts(char *const *strings);
void json_set_path(json_t *object, const char *key, const char *path);

// A new object with the schema's version, the command and the budget.
json_t *json_header(char *const *command, const struct settings *settings);

// Takes over `value`.
bool json_save(const char *path, json_t *value);
// NULL if it can't be read, which has been said.
json_t *json_read(const char *path);
