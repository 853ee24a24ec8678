// What one part of a triage has measured, as the file OUT/shards/I-of-N.json.
#pragma once

#include "campaign/folder.h"

#define SHARDS_MAX 100000

struct shard {
    unsigned index; // from 1
    unsigned count;
    uint64_t digest; // of all inputs' names and of the program, on which the shards must agree
};

bool shards_save(const char *folder, struct shard shard, const struct folder_facts *facts,
                 const struct pipeline *pipeline);

// Adds to the results, with their findings. It says which shards are missing, or not of one triage.
bool shards_merge(const char *folder, struct folder_facts *facts, result_list *results);
