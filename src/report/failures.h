// Defects and findings in JSON, as failures.json and the shards hold them.
#pragma once

#include "base/json.h"
#include "defects/known.h"

json_t *failures_json(const defect_list *defects);

// Reads failures.json, or the JSON of `grow`. Each defect has one finding, the one that was shown.
// If `known` isn't NULL, it gets the entries that excuse them. It says why if it fails.
bool failures_read(const char *path, defect_list *defects, struct known *known);

// For a shard, which also keeps what the gate compares. The second returns NULL if it isn't whole.
json_t *failures_json_of_finding(const struct finding *finding);
struct finding *failures_finding_from(const json_t *object);

// Only what is shown of a finding, which every release has written alike.
struct finding *failures_details_from(const json_t *object);

json_t *failures_json_of_stack(const frame_list *stack);
// {"turns": 8190, "functions": [...]}, outermost first.
json_t *failures_json_of_cycle(const struct cycle *cycle);
