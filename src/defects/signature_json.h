// Signatures in JSON, so that shards can be grouped when they are merged.
#pragma once

#include "base/json.h"
#include "defects/signature.h"

json_t *signature_json(const struct signature *signature);

// For signature_free; NULL if it isn't a whole signature.
struct signature *signature_from_json(const json_t *object);
