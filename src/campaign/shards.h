// The ledger of one part of a triage, as the file OUT/shards/I-of-N.json.
#pragma once

#include "campaign/ledger.h"

#define SHARDS_MAX 100000
// A key in a shard's header: a hash of the inputs' names and of the program.
#define SHARDS_DIGEST "digest"

bool shards_save(const struct ledger *ledger, const char *folder, unsigned index, unsigned count);

// It says which are missing, or not of one triage.
bool shards_merge(struct ledger *ledger, const char *folder);
